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
    r"|float|position|(?<![\w-])(?:top|bottom)"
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
# Every rule is tried on every element, and a small page can have very many of both.
_MAX_WORK, _WORK_PER_MATCH = 500_000_000, 50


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
        self._undisplayed: dict[int, Node] = {}
        if sheets := list(self._sheets(page, sheet_at)):
            self._apply_sheets(page, sheets)
        for node in page.css("[style]"):
            self._apply(node, _inline(attribute(node, "style")))
        self._styles = {key: _plain(style) for key, style in self._styles.items()}

    def of(self, node: Node, pseudo: str = "") -> Style:
        return self._styles.get((node.mem_id, pseudo), {})

    def undisplayed(self) -> list[Node]:
        return [n for n in self._undisplayed.values() if self.of(n)["display"] == "none"]

    def _apply_sheets(self, page: Page, sheets: list[str]) -> None:
        classes = {
            name for node in page.css("[class]") for name in attribute(node, "class").split()
        }
        rules = [rule for sheet in sheets for rule in _rules_in(_pruned(sheet, classes))]
        elements, work = len(page.css("*")), 0
        for rule in sorted(rules, key=lambda rule: rule.rank):
            if rule.style.get("display", "none") != "none" and _OPENED.search(rule.selector):
                self.opened_classes.update(_CLASS.findall(rule.selector.split()[-1]))
            if not rule.classes <= classes:
                continue
            with suppress(SelectolaxError):  # A browser too skips a selector it does not know.
                for node in (matches := page.css(rule.selector)):
                    self._apply(node, rule.style, rule.pseudo)
                work += elements + _WORK_PER_MATCH * len(matches)
            if work > _MAX_WORK:
                raise InvalidInput("It has too many styles for its size. Save it as .pdf.")

    def _apply(self, node: Node, style: Style, pseudo: str = "") -> None:
        if style:
            self._styles.setdefault((node.mem_id, pseudo), {}).update(style)
        if "none" in (style.get("display"), style.get("!display")) and not pseudo:
            self._undisplayed[node.mem_id] = node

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
