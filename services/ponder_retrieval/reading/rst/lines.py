"""Takes blocks off the front of reStructuredText's lines, and the markup out of its words."""

import re
from collections import deque

Lines = deque[str]

_INLINE = re.compile(
    r"``(?P<literal>[^`]+)``|(?::(?P<role>[\w:+-]{1,40}):)?`(?P<text>[^`]+)`(?P<link>__?)?"
    r"|\[(?P<footnote>[#*]?[\w-]*)\]_"
)
_PROSE_ROLES = frozenset(
    "abbr dfn doc download emphasis guilabel menuselection ref strong sub sup term".split()  # noqa: SIM905
)
_OBJECT_ROLES = frozenset({"attr", "class", "data", "exc", "func", "meth", "mod", "obj"})


def take_paragraph(lines: Lines, *, flush_left: bool = False) -> list[str]:
    taken = [lines.popleft()]
    while lines and lines[0] and not (flush_left and lines[0].startswith(" ")):
        taken.append(lines.popleft())
    return taken


def take_indented(lines: Lines, at_most: int | None = None) -> Lines:
    """The lines up to the next that is flush left, without the margin that they share."""
    taken = []
    while lines and lines[0][:1] in ("", " "):
        taken.append(lines.popleft())
    margins = [len(line) - len(line.lstrip(" ")) for line in taken if line]
    margin = min([*margins, at_most] if at_most else margins, default=0)
    return deque(line[margin:] for line in taken)


def plain(words: str) -> str:
    """Literals and references to code become code spans, and links their text."""
    return _INLINE.sub(_shown, words)


def _shown(markup: re.Match[str]) -> str:
    if markup["footnote"] is not None:
        return f"[{markup['footnote']}]"
    if markup["literal"]:
        return f"`{markup['literal']}`"
    text, role = markup["text"], markup["role"]
    title, bracket, target = text.rpartition("<")
    if bracket and text.endswith(">") and (role or markup["link"]):
        text = title.strip() or target[:-1]
    elif role and text.startswith("~"):
        text = text[1:].rpartition(".")[2]
    elif role in _OBJECT_ROLES:
        text = text.lstrip(".")  # The dot only tells Sphinx where to look.
    if role in ("pep", "rfc"):
        return f"{role.upper()} {text}" if text.isdigit() else text
    return text if markup["link"] or role in _PROSE_ROLES else f"`{text}`"
