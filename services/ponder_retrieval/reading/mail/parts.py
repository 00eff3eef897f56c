"""Sorts a message's MIME parts into its body and its attachments."""

import mimetypes
import quopri
import re
from base64 import b64decode
from collections.abc import Iterator
from contextlib import suppress
from email.message import EmailMessage
from typing import cast
from urllib.parse import unquote

from ponder.conventions.formats import path_of
from ponder_retrieval.reading.limits import check_nesting
from ponder_retrieval.reading.mail.headers import file_name, header, parse
from ponder_retrieval.reading.members import Member

# From the poorest to the richest.
_BODIES = ("text/enriched", "text/plain", "text/rtf", "text/html")
_REPORTS = ("message/delivery-status", "message/disposition-notification", "text/rfc822-headers")
_NOT_FOR_PEOPLE = ("-signature", "/pgp-keys", "/applefile", "/x-amp-html", "/watch-html")
_PADDED_BREAK = re.compile(r"=[ \t]+(?=\r?\n)")  # Servers may pad lines. Python does not expect it.
_PLACED = re.compile(rb"cid:([^\s\"'>)]+)")
_LARGEST_LOGO_BYTES = 16_000
_EXTENSIONS = mimetypes.MimeTypes()  # Python's own list, which is the same on every machine.


class Encrypted(Exception):
    pass


class Parts:
    def __init__(self, message: EmailMessage) -> None:
        self._others: list[EmailMessage] = []
        self.body = self._sort(message, 0)
        pages = (payload(part) for part in self.body if part.get_content_type() == "text/html")
        placed = {unquote(name) for page in pages for name in _PLACED.findall(page)}
        self.attached: list[EmailMessage] = []
        self.unplaced_logos = 0  # The reader of HTML counts those that a page shows.
        for part in self._others:
            is_small_picture = part.get_content_maintype() == "image" and _is_small(part)
            if is_small_picture and content_id(part) in placed:
                continue
            if is_small_picture and _is_inline(part):
                self.unplaced_logos += 1
            else:
                self.attached.append(part)

    def _sort(self, part: EmailMessage, depth: int) -> list[EmailMessage]:
        """Gives what it has of the body."""
        check_nesting(depth)
        kind, name = part.get_content_type(), part.get_filename("").lower()
        if kind in ("multipart/encrypted", "application/pgp-encrypted") or name.endswith(".rpmsg"):
            raise Encrypted
        is_smime = kind.endswith("pkcs7-mime") or name == "smime.p7m"
        if is_smime and (signed := _signed_content(payload(part))):
            return self._sort(parse(signed), depth + 1)
        if kind.startswith("multipart/") and part.is_multipart():
            bodies = [self._sort(inner, depth + 1) for inner in _inner(part)]
            if kind == "multipart/alternative":
                return max(reversed(bodies), key=_richness, default=[])
            return [each for body in bodies for each in body]
        is_text = kind in _BODIES + _REPORTS or kind.startswith("multipart/")
        if is_text and (depth == 0 or not name) and not part.is_attachment():
            return [part] if payload(part).strip() else []
        if not kind.endswith(_NOT_FOR_PEOPLE) and name not in ("smime.p7s", "signature.asc"):
            self._others.append(part)
        return []


def member(part: EmailMessage) -> Member:
    content = payload(part)
    name = path_of(part.get_filename("")).name.strip()
    if part.get_content_type() in ("message/rfc822", "message/global"):
        subject = header(parse(content, only_headers=True), "Subject")
        stem = name[:-4] if name.lower().endswith((".eml", ".msg")) else name or file_name(subject)
        return Member(f"{stem or 'message'}.eml", content)
    name = name or "attachment"
    usual = "" if path_of(name).suffix else _EXTENSIONS.guess_extension(part.get_content_type())
    return Member(name + (usual or "").removesuffix(".bin"), content)


def payload(part: EmailMessage) -> bytes:
    encoding = header(part, "Content-Transfer-Encoding").lower()
    if (
        encoding == "quoted-printable"
        and isinstance(text := part.get_payload(), str)
        and text.isascii()
    ):
        return quopri.decodestring(_PADDED_BREAK.sub("=", text).encode())
    if not part.is_multipart():
        return cast(bytes | None, part.get_payload(decode=True)) or b""
    content = b"".join(inner.as_bytes() for inner in _inner(part))
    # The standard forbids encoding an attached message, so Python does not undo it.
    match encoding:
        case "base64":
            return b64decode(content + b"==")
        case "quoted-printable":
            return quopri.decodestring(content)
    return content


def content_id(part: EmailMessage) -> str:
    return header(part, "Content-ID").strip("<>")


def _inner(part: EmailMessage) -> Iterator[EmailMessage]:
    return iter(cast(list[EmailMessage], part.get_payload()))


def _richness(body: list[EmailMessage]) -> int:
    kinds = [part.get_content_type() for part in body]
    return max((_BODIES.index(kind) for kind in kinds if kind in _BODIES), default=-1)


def _is_small(picture: EmailMessage) -> bool:
    return len(payload(picture)) <= _LARGEST_LOGO_BYTES


def _is_inline(part: EmailMessage) -> bool:
    return (part.get_content_disposition() or (content_id(part) and "inline")) == "inline"


def _signed_content(envelope: bytes) -> bytes:
    """S/MIME wraps in the same way what is encrypted, what is signed, and a bare certificate."""
    from pyasn1.codec.ber import decoder
    from pyasn1.error import PyAsn1Error
    from pyasn1_modules import rfc5652

    with suppress(PyAsn1Error):
        outer, _ = decoder.decode(envelope, asn1Spec=rfc5652.ContentInfo())
        if outer["contentType"] != rfc5652.id_signedData:
            raise Encrypted
        signed, _ = decoder.decode(outer["content"], asn1Spec=rfc5652.SignedData())
        return bytes(signed["encapContentInfo"]["eContent"])
    return b""
