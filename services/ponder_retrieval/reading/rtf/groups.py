"""Parses rich text into its nested groups of control words and text."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from ponder_retrieval.reading.limits import check_nesting, check_unpacked

_TOKEN = re.compile(
    r"(\\([a-zA-Z]{1,32})(-?\d{1,10})? ?)|([^\\{}]+)|\\'([\da-fA-F]{2})|([{}])|\\(.)", re.S | re.A
)
_BEYOND_ASCII = re.compile(r"[^\0-\x7f]{1,1000}")
_WORD, _TEXT, _BYTE, _BRACE = 1, 4, 5, 6
_BYTES_PER_TOKEN = 8  # It then takes as much memory as XML of that size.


class Word(NamedTuple):
    name: str
    number: int = 1  # A switch with none is on.


class Group(list["Group | Word | str"]):
    """Its text has a character for each byte, since the font decides what those mean."""

    __slots__ = ()

    @property
    def is_optional(self) -> bool:
        """Whether a program that does not know its name is to skip it."""
        return bool(self) and self[0] == Word("*")

    @property
    def name(self) -> str:
        for first in self[:3]:
            if isinstance(first, Word) and first.name != "*":
                return first.name
            if isinstance(first, Group) or (isinstance(first, str) and first.strip()):
                break
        return ""

    def groups(self, *names: str) -> Iterator["Group"]:
        """The outermost with one of these names, however deep."""
        for inner in self:
            if isinstance(inner, Group):
                yield from [inner] if inner.name in names else inner.groups(*names)

    def group(self, *names: str) -> "Group":
        """Empty if there is none."""
        return next(self.groups(*names), Group())

    def settings(self) -> dict[str, int]:
        return {word.name: word.number for word in self if isinstance(word, Word)}


def parse(content: bytes) -> tuple[Group, bool]:
    """The outermost group, and whether it was closed."""
    source = _source(content)
    at, last_paragraph = source.index("{") + 1, source.rfind("\\par")
    group = root = Group()
    outer: list[tuple[Group, int]] = []
    known: dict[str, Word] = {}
    text: list[str] = []
    # Each Unicode character is followed by so many stand-ins, for programs that lack it.
    stand_ins, skipping, count = 1, 0, 0
    while token := _TOKEN.match(source, at):
        at, kind, count = token.end(), token.lastindex, count + 1
        if not count % 2**16:
            check_unpacked(count * _BYTES_PER_TOKEN, parsed_whole=True)
        if kind != _WORD and kind != _BRACE and (piece := _text_in(token)) is not None:
            if piece[skipping:]:
                text.append(piece[skipping:])
            skipping = max(0, skipping - len(piece))
            continue
        if text:
            group.append("".join(text))
            text.clear()
        skipping = 0
        if kind == _WORD:
            if not (word := known.get(token[0])):
                word = known[token[0]] = Word(token[2], int(token[3] or 1))
            group.append(word)
            if word.name == "u":
                skipping = stand_ins
            elif word.name == "uc":
                stand_ins = max(0, word.number)
            elif word.name == "bin":
                at += max(0, word.number)
        elif kind != _BRACE:
            group.append(Word("par" if token[0][1] in "\r\n" else token[0][1]))
        elif token[0] == "{":
            outer.append((group, stand_ins))
            check_nesting(len(outer))
            group = Group()
            outer[-1][0].append(group)
        elif outer:
            group, stand_ins = outer.pop()
        elif at > last_paragraph:  # Otherwise it is one brace too many.
            return root, True
    group.append("".join(text))
    return root, source.rstrip("\0 \r\n").endswith("}")


def _source(content: bytes) -> str:
    """Scripts write UTF-8 into it unescaped, whatever code page it declares."""

    def escaped(found: re.Match[str]) -> str:
        units = memoryview(found[0].encode("utf-16")).cast("H")[1:]
        return "{\\uc0" + "".join(f"\\u{unit}" for unit in units) + "}"

    if not content.isascii() and b"\\bin" not in content:
        with suppress(UnicodeDecodeError):
            return _BEYOND_ASCII.sub(escaped, content.decode("utf-8-sig"))
    return content.decode("latin-1")


def _text_in(token: re.Match[str]) -> str | None:
    if token.lastindex == _TEXT:
        return token[0].replace("\r", "").replace("\n", "")
    if token.lastindex == _BYTE:
        return chr(int(token[_BYTE], 16))
    return token[0][1] if token[0][1] in "\\{}" else None
