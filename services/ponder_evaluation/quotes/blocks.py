"""The paragraphs, items, rows and code of some passages, as they are quoted and read aloud."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ponder.conventions.rows import CELL_BORDER
from ponder.text import STRUCK_OUT, sentences, terms
from ponder.text.speech import asks, has_filler, without_filler
from ponder.v1 import documents_pb2 as pb
from ponder.v1.documents_pb2 import (
    BLOCK_KIND_CODE,
    BLOCK_KIND_HEADER,
    BLOCK_KIND_ITEM,
    BLOCK_KIND_PROSE,
    BLOCK_KIND_ROW,
    BlockKind,
    Passage,
)

_UNSEEN = re.compile(
    r"<!--.*?-->|!\[[^\]]*\]\([^)]*\)|\]\([^)\s]*\)|</?[a-z][^<>]*>|\*\*|[`\[]", re.S
)
_ADDRESS = re.compile(r"\]\([^)\s]*\)")
_ONLY_NODS = re.compile(r"(?i)(?:(?:yeah|yep|ok|okay|right|oh|so|u[hm]|m+|h+m+|huh)\b\W*){0,6}")
_TRAILS_OFF = re.compile(r"(?:…|\.\.\.|^\W*\d{1,3}\.)$")
_LONGEST_PARAGRAPH, _LONGEST_SENTENCE = 700, 260


class Block(NamedTuple):
    start: int
    end: int
    kind: BlockKind.ValueType
    depth: int = 0  # How many lists it is inside.
    header: str = ""  # Of a row.
    goes_on: bool = False  # It is a further sentence of a long paragraph.
    speaker: str = ""
    is_speech: bool = False
    has_filler: bool = False
    asks: bool = False


def blocks_of(passages: Sequence[Passage], text: str, *, by_sentence: bool) -> Iterator[Block]:
    """`text` is that of the passages together, and the blocks' offsets are in it."""
    was_asked = False
    for block in _stored(passages, text):
        words = text[block.start : block.end]
        is_running = block.kind in (BLOCK_KIND_PROSE, BLOCK_KIND_ITEM)
        if is_running and (by_sentence or block.is_speech):
            # "Yeah" says something only in reply to a question.
            if was_asked or not (block.is_speech and _ONLY_NODS.fullmatch(words)):
                for sentence in _sentences(block, text):
                    was_asked = sentence.asks
                    yield sentence
        elif block.kind == BLOCK_KIND_PROSE and len(words) > _LONGEST_PARAGRAPH:
            yield from (
                block._replace(start=block.start + first, end=block.start + last, goes_on=first > 0)
                for first, last in sentences(words)
            )
        elif block.kind == BLOCK_KIND_CODE or terms(visible(words)):
            yield block


def _sentences(block: Block, text: str) -> Iterator[Block]:
    """One that trails off goes with the next, and one with no full stop goes in pieces."""
    words, spans = text[block.start : block.end], list[tuple[int, int]]()
    for start, end in sentences(words.replace("\n", " ")):
        if spans and _TRAILS_OFF.search(words, spans[-1][0], spans[-1][1]):
            start = spans.pop()[0]
        while end - start > _LONGEST_SENTENCE * 1.3:
            limits = start + _LONGEST_SENTENCE // 3, start + _LONGEST_SENTENCE
            if (cut := max(words.rfind(mark, *limits) for mark in (", ", "… ")) + 1) == 0:
                cut = max(words.rfind(" ", *limits), 0) or limits[1]
            spans.append((start, cut))
            start = end - len(words[cut:end].lstrip())
        spans.append((start, end))
    said = [
        (start, end) for start, end in spans if any(map(str.isalnum, visible(words[start:end])))
    ]
    for number, (start, end) in enumerate(said):
        yield block._replace(
            start=block.start + start,
            end=block.start + end,
            goes_on=number > 0,
            asks=asks(words[start:end]),
        )


def visible(words: str) -> str:
    """On one line, without what is struck out, addresses, tags and marks of code or bold."""
    return " ".join(_UNSEEN.sub("", STRUCK_OUT.sub("", words)).split())


def shown_length(words: str, block: Block) -> int:
    """An answer keeps the marks and tags that a model is spared, and drops links' addresses."""
    if block.kind == BLOCK_KIND_CODE:
        return len(words)
    words = without_filler(words) if block.has_filler else words
    return len(" ".join(_ADDRESS.sub("", words).split())) + sum(map(words.count, "<[]\\"))


def read_aloud(words: str, block: Block) -> str:
    """As a model should see it. A row's cells each follow the name of their column."""
    if block.has_filler:
        return without_filler(visible(words))
    if block.kind != BLOCK_KIND_ROW:
        return words.strip("`~") if block.kind == BLOCK_KIND_CODE else visible(words)
    cells, columns = (CELL_BORDER.split(line.strip().strip("|")) for line in (words, block.header))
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
    transcribed, filler = (
        passages[0].source_type == pb.SOURCE_TYPE_TRANSCRIPT,
        has_filler(passages[0]),
    )
    for block in {block.start: block for p in passages for block in _touched_by(p)}.values():
        start, end = (
            max((block.words_start or block.start) - origin, 0),
            min(block.end - origin, len(text)),
        )
        if block.kind != BLOCK_KIND_ROW:
            header = text[start:end] if block.kind == BLOCK_KIND_HEADER else ""
        if block.kind != BLOCK_KIND_HEADER and start < end:
            is_speech = bool(block.speaker) or (transcribed and block.kind == BLOCK_KIND_PROSE)
            speech = block.speaker, is_speech, is_speech and filler
            yield Block(start, end, block.kind, block.depth, header, False, *speech)


def _touched_by(passage: Passage) -> Sequence[pb.Block]:
    """After an upgrade it is one paragraph, until its document has been read again."""
    if passage.HasField("blocks"):
        return passage.blocks.values
    return [pb.Block(start=passage.start, end=passage.end, kind=BLOCK_KIND_PROSE)]
