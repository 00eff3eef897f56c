"""The paragraphs, items, rows and code of some passages, as they are quoted and read aloud."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ponder.text import STRUCK_OUT, sentences, terms
from ponder.v1 import documents_pb2 as pb
from ponder.v1.documents_pb2 import (
    BLOCK_KIND_CODE,
    BLOCK_KIND_HEADER,
    BLOCK_KIND_PROSE,
    BLOCK_KIND_ROW,
    BlockKind,
    Passage,
)

_UNSEEN = re.compile(
    r"<!--.*?-->|!\[[^\]]*\]\([^)]*\)|\]\([^)\s]*\)|</?[a-z][^<>]*>|\*\*|[`\[]", re.S
)
_ADDRESS = re.compile(r"\]\([^)\s]*\)")
_CELL_BORDER = re.compile(r"(?<!\\)\|")
_LONGEST_PARAGRAPH = 700


class Block(NamedTuple):
    start: int
    end: int
    kind: BlockKind.ValueType
    depth: int = 0  # How many lists it is inside.
    header: str = ""  # Of a row.
    goes_on: bool = False  # It is a further sentence of a long paragraph.


def blocks_of(passages: Sequence[Passage], text: str) -> Iterator[Block]:
    """`text` is that of the passages together, and the blocks' offsets are in it."""
    for block in _stored(passages, text):
        words = text[block.start : block.end]
        if block.kind == BLOCK_KIND_PROSE and len(words) > _LONGEST_PARAGRAPH:
            yield from (
                block._replace(start=block.start + first, end=block.start + last, goes_on=first > 0)
                for first, last in sentences(words)
            )
        elif block.kind == BLOCK_KIND_CODE or terms(visible(words)):
            yield block


def visible(words: str) -> str:
    """On one line, without what is struck out, addresses, tags and marks of code or bold."""
    return " ".join(_UNSEEN.sub("", STRUCK_OUT.sub("", words)).split())


def shown_length(words: str, block: Block) -> int:
    """An answer keeps the marks and tags that a model is spared, and drops links' addresses."""
    if block.kind == BLOCK_KIND_CODE:
        return len(words)
    return len(" ".join(_ADDRESS.sub("", words).split())) + sum(map(words.count, "<[]\\"))


def read_aloud(words: str, block: Block) -> str:
    """As a model should see it. A row's cells each follow the name of their column."""
    if block.kind != BLOCK_KIND_ROW:
        return words.strip("`~") if block.kind == BLOCK_KIND_CODE else visible(words)
    cells, columns = (_CELL_BORDER.split(line.strip().strip("|")) for line in (words, block.header))
    columns += [""] * len(cells)
    named = (
        f"{visible(column)}: {visible(cell)}".removeprefix(": ")
        for column, cell in zip(columns, cells, strict=False)
        if visible(cell)
    )
    return "; ".join(named) + "."


def _stored(passages: Sequence[Passage], text: str) -> Iterator[Block]:
    """One that runs from a passage into the next comes once."""
    origin, header = passages[0].start, passages[0].table_header
    for block in {block.start: block for p in passages for block in _touched_by(p)}.values():
        start, end = max(block.start - origin, 0), min(block.end - origin, len(text))
        if block.kind != BLOCK_KIND_ROW:
            header = text[start:end] if block.kind == BLOCK_KIND_HEADER else ""
        if block.kind != BLOCK_KIND_HEADER:
            yield Block(start, end, block.kind, block.depth, header)


def _touched_by(passage: Passage) -> Sequence[pb.Block]:
    """After an upgrade it is one paragraph, until its document has been read again."""
    if passage.HasField("blocks"):
        return passage.blocks.values
    return [pb.Block(start=passage.start, end=passage.end, kind=BLOCK_KIND_PROSE)]
