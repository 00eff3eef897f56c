"""The numbers and words that lists and style sheets add to a page."""

import re
from collections import defaultdict
from collections.abc import Iterator

import tinycss2

from ponder_retrieval.reading.html.parsing import Node, attribute
from ponder_retrieval.reading.html.styles import Style
from ponder_retrieval.reading.office import numerals

LIST_TYPES = {
    "1": "decimal",
    "a": "lower-alpha",
    "A": "upper-alpha",
    "i": "lower-roman",
    "I": "upper-roman",
}
_NUMERALS = {
    **dict.fromkeys(("lower-alpha", "lower-latin"), "lowerLetter"),
    **dict.fromkeys(("upper-alpha", "upper-latin"), "upperLetter"),
    "lower-greek": "lowerGreek",
    "lower-roman": "lowerRoman",
    "upper-roman": "upperRoman",
    "decimal-leading-zero": "decimalZero",
    "cjk-ideographic": "chineseCounting",
    "arabic-indic": "arabicIndic",
}
_BULLET = re.compile(r"disc|circle|square|none|url\(|[\"']")
_CHANGE = re.compile(r"([a-zA-Z_][\w-]*)\s*([-+]?\d{1,9})?")
_ICON_GLYPH = re.compile("[\ue000-\uf8ff]")


class Counters:
    """A counter lasts until the end of the parent of the element that reset it."""

    def __init__(self) -> None:
        self._values: defaultdict[str, dict[int, int]] = defaultdict(dict)  # By name, then depth.
        self._reset_at: defaultdict[int, set[str]] = defaultdict(set)

    def set(self, name: str, value: int, depth: int) -> None:
        self._values[name][depth] = value
        self._reset_at[depth].add(name)

    def update(self, style: Style, depth: int) -> None:
        for name, value in _changes(style.get("counter-reset", ""), 0):
            self.set(name, value, depth)
        for action, default in ("counter-increment", 1), ("counter-set", 0):
            for name, value in _changes(style.get(action, ""), default):
                innermost = max(self._values[name], default=depth)
                self.set(name, value + default * self._values[name].get(innermost, 0), innermost)

    def end(self, depth: int) -> None:
        for name in self._reset_at.pop(depth, ()):
            del self._values[name][depth]

    def content(self, style: Style, node: Node) -> str:
        """What a style's `content` shows, less the glyphs of icon fonts."""
        pieces = []
        for token in tinycss2.parse_component_value_list(style.get("content", "")):
            if token == "/":  # Another wording follows, for screen readers.
                break
            if token.type == "string":
                pieces.append(token.value)
            elif token.type == "function":
                given = [each.value for each in token.arguments if each.type in ("ident", "string")]
                pieces.append(self._call(token.lower_name, given, node))
        return _ICON_GLYPH.sub("", "".join(pieces))

    def _call(self, function: str, arguments: list[str], node: Node) -> str:
        match function, arguments:
            case "attr", [name]:
                return attribute(node, name)
            case "counter", [name, *kind]:
                return numeral(self._levels(name)[-1], "".join(kind))
            case "counters", [name, between, *kind]:
                return between.join(numeral(value, "".join(kind)) for value in self._levels(name))
        return ""

    def _levels(self, name: str) -> list[int]:
        return [value for _, value in sorted(self._values[name].items())] or [0]


def _changes(declared: str, default: int) -> Iterator[tuple[str, int]]:
    return ((name, int(value or default)) for name, value in _CHANGE.findall(declared))


def integer(given: str, default: int) -> int:
    """As HTML reads one from an attribute."""
    found = re.match(r"\s*([-+]?\d{1,9})", given)
    return int(found[1]) if found else default


def marker(number: int, kind: str) -> str:
    return "-" if _BULLET.search(kind) else f"{numeral(number, kind)}."


def numeral(number: int, kind: str) -> str:
    """A list's style may also say where its markers stand, as in `upper-roman inside`."""
    style = next((_NUMERALS[word] for word in kind.split() if word in _NUMERALS), "decimal")
    if style.endswith("Letter") and number > 26:  # After aa comes ab, where Word has bb.
        rounds, letter = divmod(number - 1, 26)
        return numeral(rounds, kind) + numeral(letter + 1, kind)
    return numerals.numeral(number, style)
