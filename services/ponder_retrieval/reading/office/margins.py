"""Gathers what stands around a document's body: notes, comments, headers and footers."""

import re
from collections.abc import Iterable, Iterator

from ponder_retrieval.reading.office.blocks import Block, Paragraph, plain
from ponder_retrieval.reading.office.line import Line

_LONGEST_NAME = 200
_PAGE_NUMBER = re.compile(r"\W*(?:\d{1,3}(?: ?/ ?\d{1,3})?|[ivx]+)?\W*")


class Margins:
    def __init__(self) -> None:
        self._notes: dict[str, list[Block]] = {"footnote": [], "endnote": []}
        self._comments: dict[str, tuple[str, str]] = {}
        self._subjects: dict[str, str] = {}
        self._running: list[Block] = []
        self._seen: set[str] = set()

    def add_note(self, line: Line, kind: str, number: str, blocks: list[Block]) -> None:
        """The same mark stands in the line and before the note, and is never part of a number."""
        mark = f"[{kind} {number}]"
        line.add_apart(mark)
        first, *rest = blocks or [Paragraph("")]
        if isinstance(first, Paragraph):
            self._notes[kind] += [Paragraph(f"{mark} {plain([first])}"), *rest]
        else:
            self._notes[kind] += [Paragraph(mark), *blocks]

    def add_comment(self, key: str, author: str, blocks: Iterable[Block]) -> None:
        """It is about the range with this key, in whichever line has one."""
        self._comments[key] = author, plain(blocks)

    def find_subjects(self, line: Line) -> None:
        for key, words in line.ranges().items():
            self._subjects[key] = self._subjects.get(key) or words

    def add_running(self, blocks: Iterable[Block]) -> None:
        self._running += once_each(blocks, self._seen)

    def blocks(self) -> Iterator[Block]:
        comments = [
            comment(author, words, self._subjects.get(key, ""))
            for key, (author, words) in self._comments.items()
            if words
        ]
        for name, blocks in (
            ("Footnotes", self._notes["footnote"]),
            ("Endnotes", self._notes["endnote"]),
            ("Comments", comments),
            ("Headers and footers", self._running),
        ):
            if blocks:
                yield Paragraph(name, heading=1)
                yield from blocks


def comment(author: str, words: str, subject: str = "") -> Block:
    by = f" by {author[:_LONGEST_NAME]}" if author.strip() else ""
    on = f" on “{subject}”" if subject else ""
    return Paragraph(f"Comment{by}{on}: {words}" if words else "")


def once_each(blocks: Iterable[Block], seen: set[str]) -> Iterator[Block]:
    """Of what recurs on page after page. A page's bare number is left out."""
    for block in blocks:
        words = " ".join(plain([block]).split())
        if words not in seen and not _PAGE_NUMBER.fullmatch(words):
            seen.add(words)
            yield block._replace(heading=None) if isinstance(block, Paragraph) else block
