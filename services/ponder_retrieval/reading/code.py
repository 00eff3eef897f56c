"""Reads source code, which is kept as it is."""

import re

from ponder.v1.documents_pb2 import BLOCK_KIND_CODE, Block, Blocks, Document, Outline, Part
from ponder_retrieval.reading.decoding import decode

_BETWEEN_BLANK_LINES = re.compile(r"^[^\S\n]*+\S.*(?:\n[^\S\n]*+\S.*)*", re.M)


def read(content: bytes) -> Document:
    text = decode(content)
    outline = Outline(parts=[Part(end=len(text), source_code=True)], blocks=code_blocks(text))
    return Document(text=text, outline=outline)


def code_blocks(text: str) -> Blocks:
    return Blocks(
        values=(
            Block(start=found.start(), end=found.end(), kind=BLOCK_KIND_CODE)
            for found in _BETWEEN_BLANK_LINES.finditer(text)
        )
    )
