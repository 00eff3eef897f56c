"""Reads a message as mail programs save it.

The subject is the title, and `from`, `to` and `date` are metadata. Quoted history is dropped and
counted, but answers between quotations stay, and a forward is kept whole. Signatures such as
`smime.p7s`, inline pictures up to 16 kB and `winmail.dat` are not read.

Each attachment is a document of its own. Deleting the message, or setting its readers, covers its
attachments.
"""

import re
from collections.abc import Iterator
from email.message import EmailMessage

from ponder.errors import InvalidInput
from ponder.v1.documents_pb2 import Document
from ponder_retrieval.reading.decoding import decode
from ponder_retrieval.reading.mail import attachments_of, document_of
from ponder_retrieval.reading.mail.headers import END_OF_HEADERS, parse
from ponder_retrieval.reading.mail.outlook import is_outlook, standard_message
from ponder_retrieval.reading.members import Member

_HEADERS = ("From", "To", "Subject", "Date", "Message-ID", "Content-Type")
_KNOWN_HEADER = re.compile(rf"(?im)^(?:{'|'.join(_HEADERS)})[ \t]*:".encode())
# What an editor, or a copy from a terminal, leaves before the first header.
_BEFORE_HEADERS = re.compile(rb"(?:\xef\xbb\xbf)?\s*")


def read(content: bytes) -> Document:
    message = _message(content)
    if not any(name in message for name in _HEADERS):
        raise InvalidInput(
            "It is not a mail message: it has no headers. Name it .txt if it is text."
        )
    return document_of(message)


def members(content: bytes) -> Iterator[Member]:
    return attachments_of(_message(content))


def _message(content: bytes) -> EmailMessage:
    if is_outlook(content):
        return standard_message(content)
    if b"\0" in content[:4]:  # An editor saved it as UTF-16.
        content = decode(content).encode()
    if b"\n" not in content.rstrip():
        content = content.replace(b"\r", b"\n")
    return parse(_mended(_BEFORE_HEADERS.sub(b"", content, count=1)))


def _mended(content: bytes) -> bytes:
    """Python takes a stray line among the headers for the start of the body."""
    head = END_OF_HEADERS.split(content, maxsplit=1)[0]
    last = max((known.end() for known in _KNOWN_HEADER.finditer(head)), default=0)
    tight = re.sub(rb"(?m)^([\w-]+)[ \t]+:", rb"\1:", content[:last])
    return re.sub(rb"\n(?![!-9;-~]+:|[ \t])", b"\n ", tight) + content[last:]
