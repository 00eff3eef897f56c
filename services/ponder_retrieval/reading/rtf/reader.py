"""Reads rich text as it looks with its tracked changes accepted."""

from ponder.errors import InvalidInput
from ponder.v1.documents_pb2 import Document
from ponder_retrieval.reading.dating.properties import with_noted_date
from ponder_retrieval.reading.disguises import format_in, read_as
from ponder_retrieval.reading.draft import Draft
from ponder_retrieval.reading.office.blocks import Block, title_among, write
from ponder_retrieval.reading.office.margins import Margins
from ponder_retrieval.reading.office.package import COMPOUND_FILE
from ponder_retrieval.reading.rtf.flow import Flow, Reading
from ponder_retrieval.reading.rtf.groups import parse
from ponder_retrieval.reading.rtf.preamble import Preamble


def read(content: bytes) -> Document:
    if content.startswith(COMPOUND_FILE):
        raise InvalidInput("It is really a .doc file, or is encrypted. Save it as .docx or .pdf.")
    if (kind := format_in(content)) != "rtf":
        return read_as(kind or ("docx" if content.startswith(b"PK\x03\x04") else "text"), content)
    draft, margins = Draft(), Margins()
    blocks, preamble = body_of(content, draft, margins)
    write(draft, [*blocks, *margins.blocks()])
    return with_noted_date(draft.document(title_among(blocks) or preamble.title), preamble.dates)


def body_of(content: bytes, draft: Draft, margins: Margins) -> tuple[list[Block], Preamble]:
    root, is_whole = parse(content)
    if not is_whole:
        draft.warn("It breaks off, so its end may be missing.")
    preamble = Preamble(root)
    return Flow(Reading(draft, margins, preamble)).read(root), preamble
