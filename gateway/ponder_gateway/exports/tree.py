"""A document as a tree. Words are only ever in `text`, so no renderer can take them for markup."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Kind = Literal[
    # Blocks of blocks. A list's children are items, and a table's rows, its header first.
    "document", "source", "blockquote", "bullet_list", "ordered_list", "list_item", "table", "tr",
    # A figure has a caption, then bars or one plot. A bar's labels are its name and its value.
    # A plot's are its highest and lowest values, and the names of its first and last points.
    "figure", "bar", "plot",
    # Blocks of inlines. An aside is small print.
    "heading", "paragraph", "aside", "th", "td", "caption", "label",
    # Inlines of inlines.
    "strong", "em",
    # Leaves. A marker points to the source with its number, and a flag warns the reader.
    "text", "code_inline", "fence", "marker", "flag",
]  # fmt: skip

_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class Scale(NamedTuple):
    """Where zero and each value lie on a chart's axis, from 0 to 1."""

    zero: float | None
    shares: Sequence[float]


@dataclass
class Node:
    kind: Kind
    children: list["Node"] = field(default_factory=list)
    text: str = ""
    number: int = 0  # A heading's level, a list's start, or a citation's number.
    language: str = ""  # Of a fence.
    numeric: bool = False  # Of a cell, which is then aligned right.
    scale: Scale | None = None  # Of a bar or a plot.

    @property
    def words(self) -> str:
        return self.text + "".join(child.words for child in self.children)


def leaf(kind: Kind, text: str) -> Node:
    """Without control characters and bidi overrides. Only a fence keeps its lines."""
    text = re.sub(r"\r\n?|\f", "\n", text) if kind == "fence" else re.sub(r"\s+", " ", text)
    return Node(kind, text=_UNPRINTABLE.sub("\ufffd", text))


def line(kind: Kind, text: str, number: int = 0) -> Node:
    """A node that holds only these words."""
    return Node(kind, [leaf("text", text.strip())], number=number)
