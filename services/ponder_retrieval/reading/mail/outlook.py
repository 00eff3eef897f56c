"""Turns Outlook's compound file into a standard message. [MS-OXMSG] describes it."""

import io
import mimetypes
import struct
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.message import EmailMessage
from email.utils import format_datetime
from enum import IntEnum
from typing import Any

import compressed_rtf
import olefile

from ponder.errors import InvalidInput
from ponder_retrieval.reading.decoding import decode
from ponder_retrieval.reading.draft import one_line
from ponder_retrieval.reading.limits import check_nesting, check_unpacked
from ponder_retrieval.reading.mail.encapsulated import html_in
from ponder_retrieval.reading.mail.headers import POLICY, header, parse
from ponder_retrieval.reading.rtf.code_pages import STANDARD_NAMES


class _Tag(IntEnum):
    CLASS = 0x001A
    SUBJECT = 0x0037
    SENT = 0x0039
    AUTHOR = 0x0042
    STARTS = 0x0060
    ENDS = 0x0061
    AUTHOR_ADDRESS = 0x0065
    HEADERS = 0x007D
    RECIPIENT_TYPE = 0x0C15
    SENDER = 0x0C1A
    SENDER_ADDRESS = 0x0C1F
    SHOWN_BCC = 0x0E02
    SHOWN_CC = 0x0E03
    SHOWN_TO = 0x0E04
    DELIVERED = 0x0E06
    TEXT = 0x1000
    RTF = 0x1009
    HTML = 0x1013
    IN_REPLY_TO = 0x1042
    NAME = 0x3001
    ADDRESS = 0x3003
    DATA = 0x3701
    SHORT_FILE_NAME = 0x3704
    FILE_NAME = 0x3707
    MIME_TYPE = 0x370E
    CONTENT_ID = 0x3712
    SMTP_ADDRESS = 0x39FE
    BODY_CODE_PAGE = 0x3FDE
    CODE_PAGE = 0x3FFD
    SENDER_SMTP_ADDRESS = 0x5D01
    AUTHOR_SMTP_ADDRESS = 0x5D02


_PROPERTIES = "__properties_version1.0"
_INNER_MESSAGE = "__substg1.0_3701000D"
_RECIPIENTS = {"To": (1, _Tag.SHOWN_TO), "Cc": (2, _Tag.SHOWN_CC), "Bcc": (3, _Tag.SHOWN_BCC)}
_CHARSETS = {0: "", 20127: "", **STANDARD_NAMES}
_RTF_GROWTH = 8  # At most, when it is unpacked.


def is_outlook(content: bytes) -> bool:
    return content.startswith(olefile.MAGIC)


def standard_message(content: bytes) -> EmailMessage:
    file = olefile.OleFileIO(io.BytesIO(content))
    if not file.exists(_PROPERTIES):
        raise InvalidInput("It is another kind of Office file. Give it its format's own extension.")
    # Streams can be made to share their sectors.
    check_unpacked(sum(entry.size for entry in file.direntries if entry and not entry.kids))
    return _message(_Storage(file, file.root, [], ""))


class _Storage:
    """The properties of a message, a recipient or an attachment."""

    def __init__(self, file: olefile.OleFileIO, entry: Any, path: list[str], charset: str) -> None:
        check_nesting(len(path))
        self._file, self._path = file, path
        self._entries = {kid.name: kid for kid in entry.kids}
        header_size = 32 if not path else 24 if path[-1] == _INNER_MESSAGE else 8
        table = self._stream(_PROPERTIES)[header_size:]
        rows = struct.iter_unpack("<2xH4xQ", table[: len(table) // 16 * 16])
        self._numbers: dict[int, int] = dict(rows)
        self._charset = self.charset(_Tag.CODE_PAGE) or charset

    def number(self, tag: _Tag) -> int:
        return self._numbers.get(tag, 0) & 0xFFFFFFFF

    def charset(self, tag: _Tag) -> str:
        return _CHARSETS.get(self.number(tag), f"cp{self.number(tag)}")

    def time(self, tag: _Tag) -> datetime | None:
        ticks = self._numbers.get(tag, 0)
        with suppress(OverflowError):
            if ticks:
                return datetime(1601, 1, 1, tzinfo=UTC) + timedelta(seconds=ticks // 10**7)
        return None

    def data(self, tag: _Tag) -> bytes:
        return self._stream(f"__substg1.0_{tag:04X}0102")

    def text(self, tag: _Tag) -> str:
        if narrow := self._stream(f"__substg1.0_{tag:04X}001E").strip(b"\0\r\n\t "):
            return decode(narrow, self._charset or self.charset(_Tag.BODY_CODE_PAGE))
        return self._stream(f"__substg1.0_{tag:04X}001F").decode("utf-16-le", "replace").strip("\0")

    def inner(self, prefix: str) -> list["_Storage"]:
        return [
            _Storage(self._file, entry, [*self._path, name], self._charset)
            for name, entry in sorted(self._entries.items())
            if name.startswith(prefix) and entry.kids
        ]

    def is_message(self) -> bool:
        return _PROPERTIES in self._entries

    def _stream(self, name: str) -> bytes:
        return self._file.openstream([*self._path, name]).read() if name in self._entries else b""


def _message(stored: _Storage) -> EmailMessage:
    message = EmailMessage(POLICY)
    for name, value in _headers(stored).items():
        if value := one_line(value):
            message[name] = value
    attached = stored.inner("__attach_")
    if stored.text(_Tag.CLASS).endswith("MultipartSigned") and attached:
        parts = [parse(attached[0].data(_Tag.DATA))]  # It is kept whole, as it was signed.
    else:
        parts = [*_meeting(stored), _body(stored), *map(_attachment, attached)]
    message["Content-Type"] = "multipart/mixed"
    for part in parts:
        message.attach(part)
    return message


def _headers(stored: _Storage) -> dict[str, str]:
    """Only mail that came from outside has the headers that it was sent with."""
    received = stored.text(_Tag.HEADERS).removeprefix("Microsoft Mail Internet Headers Version 2.0")
    original = parse(received.lstrip().encode(), only_headers=True)
    sent = stored.time(_Tag.SENT) or stored.time(_Tag.DELIVERED)
    author = _person(stored, _Tag.AUTHOR, _Tag.AUTHOR_SMTP_ADDRESS, _Tag.AUTHOR_ADDRESS)
    sender = _person(stored, _Tag.SENDER, _Tag.SENDER_SMTP_ADDRESS, _Tag.SENDER_ADDRESS)
    headers = {
        "From": header(original, "From") or (author if "@" in author else sender or author),
        "Date": header(original, "Date") or (format_datetime(sent) if sent else ""),
        "Subject": stored.text(_Tag.SUBJECT) or header(original, "Subject"),
        "In-Reply-To": stored.text(_Tag.IN_REPLY_TO),
    }
    recipients = stored.inner("__recip_")
    for name, (kind, shown) in _RECIPIENTS.items():
        listed = (
            _person(each, _Tag.NAME, _Tag.SMTP_ADDRESS, _Tag.ADDRESS)
            for each in recipients
            if each.number(_Tag.RECIPIENT_TYPE) & 3 == kind
        )
        headers[name] = ", ".join(listed) or header(original, name) or stored.text(shown)
    return headers


def _person(stored: _Storage, named: _Tag, *addressed: _Tag) -> str:
    """Within Exchange, an address may be a path that means nothing to people."""
    name = stored.text(named).strip("'\"")
    address = next((each for each in map(stored.text, addressed) if "@" in each), "")
    return f'"{name}" <{address}>' if address and name not in ("", address) else name or address


def _meeting(stored: _Storage) -> list[EmailMessage]:
    starts, ends = stored.time(_Tag.STARTS), stored.time(_Tag.ENDS)
    if not (starts and ends):
        return []
    when = f"When: {starts:%A, %d %B %Y %H:%M} to {ends:%A, %d %B %Y %H:%M} UTC"
    return [_part(when.encode(), "text/plain", "utf-8")]


def _body(stored: _Storage) -> EmailMessage:
    if html := stored.data(_Tag.HTML):
        return _part(html, "text/html", stored.charset(_Tag.BODY_CODE_PAGE))
    packed = stored.data(_Tag.RTF)
    check_unpacked(len(packed) * _RTF_GROWTH, parsed_whole=True)
    rtf = compressed_rtf.decompress(packed) if packed else b""
    if page := stored.text(_Tag.HTML) or html_in(rtf):
        return _part(page.encode(), "text/html", "utf-8")
    text = stored.text(_Tag.TEXT)
    if rtf and not (text and b"\\fromtext" in rtf[:200]):
        return _part(rtf, "text/rtf")
    return _part(text.encode(), "text/plain", "utf-8")


def _attachment(stored: _Storage) -> EmailMessage:
    if (inner := stored.inner(_INNER_MESSAGE)) and inner[0].is_message():
        part = EmailMessage(POLICY)
        part.set_content(_message(inner[0]))
        return part
    name = (
        stored.text(_Tag.FILE_NAME) or stored.text(_Tag.SHORT_FILE_NAME) or stored.text(_Tag.NAME)
    )
    kind = stored.text(_Tag.MIME_TYPE).partition(";")[0] or mimetypes.guess_type(name)[0] or ""
    usable = kind.count("/") == 1 and not kind.startswith(("multipart", "message"))
    part = _part(stored.data(_Tag.DATA), kind if usable else "application/octet-stream")
    if kind.startswith("message/"):
        part = parse(f"Content-Type: {one_line(kind)}\n\n".encode() + stored.data(_Tag.DATA))
    content_id = one_line(stored.text(_Tag.CONTENT_ID))
    placing = "inline" if not name or (content_id and kind.startswith("image/")) else "attachment"
    part.add_header("Content-Disposition", placing, filename=one_line(name))
    if content_id:
        part["Content-ID"] = f"<{content_id}>"
    return part


def _part(content: bytes, kind: str, charset: str = "") -> EmailMessage:
    part = EmailMessage(POLICY)
    part.set_content(
        content, *one_line(kind).split("/"), params={"charset": charset} if charset else None
    )
    return part
