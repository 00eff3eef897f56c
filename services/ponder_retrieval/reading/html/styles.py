"""The few CSS properties that change which words a page shows, for each of its elements."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

import tinycss2
from selectolax.lexbor import SelectolaxError

from ponder.errors import InvalidInput
from ponder_retrieval.reading.html.parsing import Node, Page, attribute
from ponder_retrieval.reading.limits import check_nesting

Style = Mapping[str, str]

_PROPERTY = re.compile(
    r"display|visibility|text-decoration(?:-line)?|vertical-align|white-space|font-family"
    r"|list-style(?:-type)?|content|counter-(?:reset|set|increment)|mso-list"
    r"|float|position|(?<![\w-])(?:top|bottom|left(?=\s*:|$)|clip)"
)
_LONGEST_VALUE = 1000  # Any value may be repeated for every element.
_SHORTHANDS = {"text-decoration-line": "text-decoration", "list-style-type": "list-style"}
_OTHER_MEDIA = re.compile(r"^(?!.*\b(?:screen|all|min-width)\b)|max-|\bnot\b|prefers-|portrait")
_PSEUDO_ELEMENT = re.compile(r"::?(before|after|marker)$")
_OPENED = re.compile(r":checked|:target|[.\[-](?:open|active|show|expanded|selected|visible)")
_BRACKETED = re.compile(r"\([^()]*\)|\[[^\[\]]*]")
_CLASS = re.compile(r"\.([\w-]++)(?!\\)")
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)|<!--|-->", re.S)
_INNERMOST_RULE = re.compile(r"(?<![^{}])([^{}]*+)\{([^{}]*+)}")
# What these classes mean wherever they are used, for a page that is saved without its sheets.
_CONVENTIONS = """
.line-through, .text-decoration-line-through, .strike, .strikethrough, .strike-through, .strikeout,
.old-price, .price-old, .was-price, .price-was { text-decoration: line-through }
.flex, .d-flex, .inline-flex, .d-inline-flex { display: inline-flex }
"""
# Every rule is tried on every element, and a small page can have very many of both.
_MAX_TRIES = 500_000_000
_MATCHES_PER_ELEMENT, _SPARE_MATCHES = 20, 200_000
_FAR_AWAY = re.compile(r"-\d{3,}r?em|-(?:999|\d{4,})px")
_NO_AREA = re.compile(r"rect\((?:[01](?:px)?[ ,]*){4}\)")


class _Rule(NamedTuple):
    rank: tuple[int, ...]
    selector: str
    pseudo: str
    classes: frozenset[str]  # Those that a page must have for the selector to match.
    style: Style


class Styles:
    def __init__(self, page: Page, sheet_at: Callable[[str], str] | None) -> None:
        self._styles: dict[tuple[int, str], dict[str, str]] = {}
        self.incomplete = False  # The page has a style sheet that is not in the file.
        self.opened_classes: set[str] = set()  # Those that are shown in some other state.
        self._nodes: dict[int, Node] = {}  # Those that have a style.
        sheets = list(self._sheets(page, sheet_at))
        if self.incomplete or page.css_first("script[src*=tailwind]"):
            sheets.insert(0, _CONVENTIONS)
        if sheets:
            self._apply_sheets(page, sheets)
        for node in page.css("[style]"):
            self._apply(node, _inline(attribute(node, "style")))
        self._styles = {key: _plain(style) for key, style in self._styles.items()}

    def of(self, node: Node, pseudo: str = "") -> Style:
        return self._styles.get((node.mem_id, pseudo), {})

    def undisplayed(self) -> list[Node]:
        return [node for node in self._nodes.values() if self.of(node).get("display") == "none"]

    def off_screen(self) -> list[Node]:
        return [node for node in self._nodes.values() if _is_off_screen(self.of(node))]

    def _apply_sheets(self, page: Page, sheets: list[str]) -> None:
        classes = {
            name for node in page.css("[class]") for name in attribute(node, "class").split()
        }
        rules = [rule for sheet in sheets for rule in _rules_in(_pruned(sheet, classes))]
        for rule in rules:
            if rule.style.get("display", "none") != "none" and _OPENED.search(rule.selector):
                self.opened_classes.update(_CLASS.findall(rule.selector.split()[-1]))
        rules = _in_order([rule for rule in rules if rule.classes <= classes])
        elements = len(page.css("*"))
        allowed = _SPARE_MATCHES + _MATCHES_PER_ELEMENT * elements
        for rule in rules:
            if len(rules) * elements > _MAX_TRIES or allowed < 0:
                raise InvalidInput("It has too many styles for its size. Save it as .pdf.")
            with suppress(SelectolaxError):  # A browser too skips a selector it does not know.
                for node in (matches := page.css(rule.selector)):
                    self._apply(node, rule.style, rule.pseudo)
                allowed -= len(matches)

    def _apply(self, node: Node, style: Style, pseudo: str = "") -> None:
        if style:
            self._styles.setdefault((node.mem_id, pseudo), {}).update(style)
            if not pseudo:
                self._nodes[node.mem_id] = node

    def _sheets(self, page: Page, sheet_at: Callable[[str], str] | None) -> Iterator[str]:
        for node in page.css("style, link[rel=stylesheet i]"):
            if _OTHER_MEDIA.search(attribute(node, "media").lower() or "all"):
                continue
            if node.tag == "style":
                yield node.text()
            elif sheet_at:
                yield sheet_at(attribute(node, "href"))
            else:
                self.incomplete = True


def _in_order(rules: list[_Rule]) -> list[_Rule]:
    """The weakest first. A page often has one sheet many times, and only its last copy counts."""
    last = {(rule.selector, rule.pseudo, *rule.style): at for at, rule in enumerate(rules)}
    return sorted((rules[at] for at in sorted(last.values())), key=lambda rule: rule.rank)


def _is_off_screen(style: Style) -> bool:
    if style.get("position") not in ("absolute", "fixed"):
        return False
    is_far = any(_FAR_AWAY.match(style.get(side, "")) for side in ("left", "top"))
    return is_far or bool(_NO_AREA.match(style.get("clip", "")))


def _pruned(sheet: str, classes: set[str]) -> str:
    """Sites send huge sheets, of which little matters here, and parsing them is slow."""

    def kept(rule: re.Match[str]) -> str:
        if not _PROPERTY.search(rule[2].lower()):
            return ""
        selectors = _BRACKETED.sub("", rule[1]).split(",")
        can_match = any(classes.issuperset(_CLASS.findall(each)) for each in selectors)
        return rule[0] if can_match or "@" in rule[1] or _OPENED.search(rule[1]) else ""

    return _INNERMOST_RULE.sub(kept, _COMMENT.sub("", sheet))


@lru_cache(maxsize=4)  # A book's chapters share their sheets.
def _rules_in(sheet: str) -> list[_Rule]:
    return list(_rules(tinycss2.parse_stylesheet(sheet, skip_comments=True), 0))


def _rules(parsed: Iterable[Any], depth: int) -> Iterator[_Rule]:
    check_nesting(depth)
    for rule in parsed:
        if rule.type == "qualified-rule" and (style := _declared(rule.content)):
            listed = "".join("\0" if token == "," else token.serialize() for token in rule.prelude)
            for whole in filter(None, map(str.strip, listed.split("\0"))):
                selector, pseudo, *_ = [*_PSEUDO_ELEMENT.split(whole), ""]
                bare = _BRACKETED.sub("[", selector)
                types = len(re.findall(r"(?:^|[ >+~])[a-zA-Z]", bare))
                rank = bare.count("#"), sum(map(bare.count, ".[:")), types
                yield _Rule(rank, selector or "*", pseudo, frozenset(_CLASS.findall(bare)), style)
        elif rule.type == "at-rule" and rule.content and _applies(rule):
            yield from _rules(tinycss2.parse_rule_list(rule.content, True), depth + 1)


def _applies(rule: Any) -> bool:
    """On a wide screen."""
    if rule.lower_at_keyword == "media":
        return not _OTHER_MEDIA.search(tinycss2.serialize(rule.prelude).lower())
    return bool(rule.lower_at_keyword == "layer")


@lru_cache(maxsize=1024)
def _inline(source: str) -> Style:
    return _declared(source) if _PROPERTY.search(source.lower()) else {}


def _declared(source: Any) -> Style:
    """An important property's name starts with `!`, so that no ordinary one replaces it."""
    style = {}
    for each in tinycss2.parse_declaration_list(source, skip_comments=True):
        if each.type == "declaration" and _PROPERTY.fullmatch(name := each.lower_name):
            value = tinycss2.serialize(each.value).strip()
            key = "!" * each.important + _SHORTHANDS.get(name, name)
            if len(value) <= _LONGEST_VALUE:
                style[key] = value if name.startswith(("cont", "count")) else value.lower()
    return style


def _plain(style: dict[str, str]) -> dict[str, str]:
    return style | {name[1:]: value for name, value in style.items() if name[0] == "!"}
