"""Cuts a document into passages along its structure, within the embedder's token limit."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from ponder.text import heading_of, sentences

# Short enough to be about one thing, and to be cheap to rerank and read.
_TARGET_TOKENS = 160
_SPECIAL_TOKENS = 4
_FENCE = re.compile(r"^ *(`{3,}|~{3,}).*?(?:^ *\1|\Z)", re.MULTILINE | re.DOTALL)
_HEADING = re.compile(r"^(#{1,6})[ \t]+(.+?)[ \t#]*$|^([^\s|>-].*)\n(={3,}|-{3,})[ \t]*$", re.M)

Range = tuple[int, int]


@dataclass(frozen=True)
class Chunk:
    start: int
    end: int
    section: str


@dataclass(frozen=True)
class Chunker:
    count_tokens: Callable[[str], int]
    max_tokens: int

    def chunks(self, text: str, title: str, *, markdown: bool) -> list[Chunk]:
        """Every character but white space and headings is in exactly one chunk."""
        sections = list(_sections(text, title)) if markdown else []
        if not any(text[start:end].strip() for start, end, _ in sections):
            sections = [(0, len(text), "")]
        found = []
        for start, end, section in sections:
            room = self.max_tokens - _SPECIAL_TOKENS - self.count_tokens(heading_of(title, section))
            cuts = self._cut(text, (start, end), max(room, self.max_tokens // 4), level=0)
            found += [Chunk(*cut, section) for cut in cuts]
        return found

    def _cut(self, text: str, span: Range, room: int, level: int) -> list[Range]:
        """Keep what fits whole; split the rest at the coarsest boundary, and pack the pieces."""
        start, end = _trimmed(text, span)
        if start == end:
            return []
        total = self.count_tokens(text[start:end])
        if total <= room or end - start == 1:
            return [(start, end)]
        split = _SPLITTERS[min(level, len(_SPLITTERS) - 1)]
        edges = [start, *(start + at for at in split(text[start:end])), end]
        pieces = [cut for part in pairwise(edges) for cut in self._cut(text, part, room, level + 1)]

        even_share = total / math.ceil(total / min(room, _TARGET_TOKENS))
        packed: list[Range] = []
        filled = 0
        for piece in pieces:
            size = self.count_tokens(text[piece[0] : piece[1]])
            if packed and filled + size <= room and filled + size / 2 <= even_share:
                packed[-1] = (packed[-1][0], piece[1])
                filled += size
            else:
                packed.append(piece)
                filled = size
        return packed


def first_heading(markdown: str) -> str:
    """The document's title, if it opens with a top-level heading."""
    for _, level, name in _headings(markdown):
        return name if level == 1 else ""
    return ""


def _headings(text: str) -> Iterator[tuple[re.Match[str], int, str]]:
    front_matter = re.match(r"---\n.*?\n---\n", text, re.DOTALL)
    for heading in _HEADING.finditer(
        _without_code(text), front_matter.end() if front_matter else 0
    ):
        level = len(heading[1]) if heading[1] else 1 if heading[4][0] == "=" else 2
        yield heading, level, (heading[2] or heading[3]).strip()


def _sections(text: str, title: str) -> Iterator[tuple[int, int, str]]:
    path: list[tuple[int, str]] = []
    start, section = 0, ""
    for heading, level, name in _headings(text):
        yield start, heading.start(), section
        path = [(above, label) for above, label in path if above < level]
        if (level, name) != (1, title):
            path.append((level, name))
        start, section = heading.end(), " > ".join(label for _, label in path)
    yield start, len(text), section


def _without_code(text: str) -> str:
    """The same offsets, with nothing in a fenced block that could pass for structure."""
    return _FENCE.sub(lambda block: "|" * len(block[0]), text)


def _trimmed(text: str, span: Range) -> Range:
    piece = text[span[0] : span[1]]
    start = span[1] - len(piece.lstrip())
    return start, start + len(piece.strip())


def _after(pattern: str, text: str) -> list[int]:
    return [match.end() for match in re.finditer(pattern, text)]


_SPLITTERS: list[Callable[[str], list[int]]] = [
    # A line that ends in a colon stays with the block that it introduces.
    lambda text: _after(r"(?<!:)\n\s*\n", _without_code(text)),
    lambda text: [end for _, end in sentences(_without_code(text))],
    lambda text: _after(r"\n", text),
    lambda text: _after(r"\s+", text),
    lambda text: [len(text) // 2],
]
