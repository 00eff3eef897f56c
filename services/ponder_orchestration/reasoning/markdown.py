"""Puts documents' words into an answer's Markdown, where they must stay words."""

import re
from textwrap import dedent

from ponder.conventions.rows import CELL_BORDER
from ponder.text import STRUCK_OUT

_CODE_SPAN = re.compile(r"(?<![`\\])(`+)(?!`).+?(?<!`)\1(?!`)")
_LINK = re.compile(
    r"!?\[((?:`[^`]*`|[^\[\]`])*)\](?:\([^()\s]*(?:\([^()]*\)[^()\s]*)*\)|\[[^\[\]\d]*\])"
)
_BLOCK_MARK = re.compile(r"^\s*(?:[-*+>]|\d{1,3}[.)])\s+(?:\[ \] )?")
_TABLE_ROW = re.compile(r"\|.*\|")
_TAB = re.compile(r'^=== "(.+)"$')
_CLOSED = re.compile(r"(.*)\n *(?:`{3,}|~{3,}) *", re.DOTALL)
_FENCED = re.compile(r"\s*(`{3,}|~{3,})([^\n`]*)\n(.*?)(?:\n\s*\1\s*)?", re.DOTALL)


def inline(words: str) -> str:
    """On one line, with no link, image, HTML or bracket that could pass for a citation marker."""
    if _TABLE_ROW.fullmatch(words):
        words = " · ".join(filter(str.strip, CELL_BORDER.split(words)))
    words = _TAB.sub(r"\1:", STRUCK_OUT.sub("", words))
    line = _LINK.sub(r"\1", " ".join(_BLOCK_MARK.sub("", words).split()))
    pieces = []
    copied = 0
    for code in _CODE_SPAN.finditer(line):
        pieces += [_escaped(line[copied : code.start()]), code[0]]
        copied = code.end()
    return re.sub(r"^(?!-+\w)(?=[#>|~+-])", r"\\", "".join([*pieces, _escaped(line[copied:])]))


def literal(words: str) -> str:
    """On one line, with every mark as it stands, as a cell's `> 70` or `a_b*c` must."""
    return re.sub(
        r"[\\\[\]<`|*~]|(?<![^\W_])_|_(?![^\W_])|^[#>+]", r"\\\g<0>", " ".join(words.split())
    )


def list_marker(words: str) -> str:
    """What makes the words an item of a list, if they are one or a table's row."""
    if _TABLE_ROW.fullmatch(words):
        return "- "
    mark = _BLOCK_MARK.match(words)
    if mark is None or ">" in mark[0]:
        return ""
    return f"{mark[0].strip()} " if mark[0].strip()[0].isdigit() else "- "


def code_block(words: str) -> str | None:
    """The block in a fence that its content cannot close, if the words are a fenced block."""
    block = _FENCED.fullmatch(words)
    if block is None:
        end_of_one = _CLOSED.fullmatch(words)
        return fenced(end_of_one[1]) if end_of_one else None
    language = re.match(r"\s*\{?([\w+-]*)(?![\w=])", block[2])
    return fenced(block[3], language[1] if language else "")


def fenced(code: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`+", code))])
    return f"{fence}{language}\n{dedent(code)}\n{fence}"


def _escaped(text: str) -> str:
    return re.sub(r"[\\\[\]<`]", r"\\\g<0>", text)
