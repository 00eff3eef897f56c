"""Parses a stretch of a document into paragraphs, items, rows and code.

Every format is stored as Markdown-like text, so this is the only code that knows what those look
like.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from markdown_it import MarkdownIt

from ponder.text import sentences, terms
from ponder.v1.evidence_pb2 import (
    BLOCK_KIND_CODE,
    BLOCK_KIND_ITEM,
    BLOCK_KIND_PROSE,
    BLOCK_KIND_ROW,
    BlockKind,
)

# Manuals indent their tabs and notes, which is not code.
_PARSER = (
    MarkdownIt("commonmark").enable("table").disable(["code", "html_block", "lheading", "inline"])
)
_FRONT_MATTER = re.compile(r"\A---\n.*?\n---$", re.M | re.S)
_FENCE = re.compile(r"^ *(?:`{3,}|~{3,})(.*)$", re.M)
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


@lru_cache(maxsize=512)
def blocks_of(text: str, header: str = "", *, by_line: bool = False) -> tuple[Block, ...]:
    """`header` is that of a table that it starts inside. `by_line` is for turns of speech."""
    start = front_matter.end() if (front_matter := _FRONT_MATTER.match(text)) else 0
    found: list[Block] = []
    if (fence := _FENCE.search(text)) and _only_closes(text, fence):
        found.append(Block(0, start := fence.end(), BLOCK_KIND_CODE))
    for block in _parsed(text, start, header, by_line):
        words = text[block.start : block.end]
        if block.kind == BLOCK_KIND_PROSE and len(words) > _LONGEST_PARAGRAPH:
            found += [
                block._replace(start=block.start + first, end=block.start + last, goes_on=first > 0)
                for first, last in sentences(words)
            ]
        elif block.kind == BLOCK_KIND_CODE or terms(visible(words)):
            found.append(block)
    return tuple(found)


def code_blocks_of(text: str) -> tuple[Block, ...]:
    """Of a program, which has no prose."""
    stretches = re.finditer(r"^.*\S.*(?:\n.*\S.*)*", text, re.M)
    return tuple(Block(*stretch.span(), BLOCK_KIND_CODE) for stretch in stretches)


def visible(words: str) -> str:
    """On one line, without addresses, tags and the marks of code and bold type."""
    return " ".join(_UNSEEN.sub("", words).split())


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


def _parsed(text: str, start: int, header: str, by_line: bool) -> Iterator[Block]:
    lines = text[start:].replace("\r", " ").split("\n")
    offsets = list(accumulate((len(line) + 1 for line in lines), initial=start))

    def block(first: int, last: int, kind: BlockKind.ValueType) -> Block:
        words = text[offsets[first] : offsets[last]]
        end = offsets[first] + len(words.rstrip())
        return Block(end - len(words.strip()), end, kind, depth, header * (kind == BLOCK_KIND_ROW))

    depth, item_line, in_head = 0, -1, False
    for token in _PARSER.parse("\n".join(lines)):
        first, last = token.map or (0, 0)
        if token.type.startswith("list_item"):
            depth, item_line = depth + token.nesting, first if token.nesting > 0 else -1
        elif token.type.startswith("thead"):
            in_head = token.nesting > 0
        elif token.type == "tr_open" and in_head:
            header = lines[first].strip()
        elif token.type in ("tr_open", "fence"):
            yield block(first, last, BLOCK_KIND_CODE if token.type == "fence" else BLOCK_KIND_ROW)
        elif token.type == "paragraph_open" and lines[first].lstrip().startswith("|"):
            yield from (block(line, line + 1, BLOCK_KIND_ROW) for line in range(first, last))
        elif token.type == "paragraph_open" and by_line:
            yield from (block(line, line + 1, BLOCK_KIND_PROSE) for line in range(first, last))
        elif token.type == "paragraph_open":
            header = ""
            yield block(first, last, BLOCK_KIND_ITEM if first == item_line else BLOCK_KIND_PROSE)


def _only_closes(text: str, fence: re.Match[str]) -> bool:
    """A long block is cut between passages, so its end can come without its beginning."""
    above, below = text[: fence.start()], text[fence.end() :]
    return not fence[1].strip() and bool(above[-2:].strip()) and not below[:2].strip()
