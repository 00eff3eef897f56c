"""Reads a web page, or rich or plain text, that stands whole inside a Word document."""

import re

from ponder.errors import InvalidInput
from ponder_retrieval.reading.draft import Draft
from ponder_retrieval.reading.office.blocks import Block, Paragraph
from ponder_retrieval.reading.office.disguises import format_in, read_as

_WEB_ARCHIVE = re.compile(rb"^MIME-Version:", re.I | re.M)


def imported_blocks(draft: Draft, name: str, content: bytes) -> list[Block]:
    kind = format_in(content) or ("html" if "htm" in name.rpartition(".")[2] else "text")
    if kind == "text" and _WEB_ARCHIVE.search(content[:2048]):
        kind, content = "html", _page_in(content)
    try:
        document = read_as(kind, content)
    except InvalidInput as error:
        draft.warn(f"A file inside it was not read. {error}")
        return []
    for warning in document.warnings.values:
        draft.warn(warning)
    return [_block(written) for written in document.text.split("\n\n")]


def _page_in(archive: bytes) -> bytes:
    from email import message_from_bytes

    for part in message_from_bytes(archive).walk():
        page = part.get_payload(decode=True)
        if part.get_content_type() == "text/html" and isinstance(page, bytes):
            return page
    return b""


def _block(written: str) -> Block:
    heading = re.fullmatch(r"(#{1,6}) (.*)", written)
    return Paragraph(heading[2], heading=len(heading[1])) if heading else Paragraph(written)
