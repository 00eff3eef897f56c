"""Tells what is only folded away, for a person to open, from what is not there to be read."""

import re
from collections import defaultdict
from collections.abc import Iterator
from urllib.parse import unquote

from ponder_retrieval.reading.html.parsing import (
    Node,
    Page,
    attribute,
    has_words_beside,
    names,
    neighbour,
)
from ponder_retrieval.reading.html.styles import Styles

_NEVER_CONTENT = (
    "dialog, [popover], [role=dialog], [role=alertdialog], [role=menu], [role=tooltip], .modal,"
    ".headerlink, .copybtn, .md-clipboard, pre button, .linenos, .lineno, pre :is(.ln, .lnt),"
    r"[role=doc-pagebreak], [epub\:type=pagebreak], epub\:case, .MathJax_Preview"
)
_FOR_SCREEN_READERS = ".sr-only, .visually-hidden, .visuallyhidden, .screen-reader-text"
_NOTHING = re.compile(r"(?<![\w-])(?:font-size|opacity|max-height)\s*:\s*0(?![.\d])", re.I)
_ANIMATED = re.compile(r"trans(?:form|ition)|animation|will-change", re.I)
_CONTROLS = (
    "[aria-controls], [data-target], [data-bs-target], [data-tab], [onclick], [href^='#'],"
    "[href^='javascript:']"
)
_SWITCH = "button, summary, [aria-expanded], [role=button], [onclick], input[type=checkbox] + label"
_TAB = "[role=tab], [data-toggle=tab], [data-bs-toggle=tab], [data-tab], [class*=tab i]"
_FOLD = re.compile(
    r"accordion|collaps|expand|toggle|spoiler|answer|faq|disclosure|carousel"
    r"|\btab(?:s|bed|content|panel?)?\b|\b(?:more|details|slide|fold(?:ed)?)\b"
)
_POP_UP = re.compile(r"modal|dialog|pop-?(?:up|over)|tooltip|overlay|cookie|consent|toast")
_PANEL = re.compile(r"pane|body|answer|collapse\b|(?:accordion|expand)-content")
_NOTICE = re.compile(r"\b(?:error|success|alert|loading|spinner|template)\b")
_STREAMED = re.compile(r"S:[\da-f]+")  # React sends late content hidden, then moves it into place.


class Hiding:
    def __init__(self, page: Page, styles: Styles) -> None:
        self._page, self._styles = page, styles
        self._controls: defaultdict[str, list[Node]] = defaultdict(list)  # By their targets' ids.
        self._bare_folds: dict[int, bool] = {}
        for control in page.css(_CONTROLS):
            for target in _targets(control):
                self._controls[target].append(control)

    def unseen(self) -> Iterator[Node]:
        page = self._page
        yield from page.css(_NEVER_CONTENT)
        hidden = [*page.css("[hidden]"), *self._styles.undisplayed()]
        hidden += filter(_is_shrunk_away, page.css("[style*='0']:not(:has(*))"))
        if self._styles.incomplete:  # What is hidden from screen readers is probably hidden by it.
            hidden += page.css(":is(div, section, ul)[aria-hidden=true]:not(:has(h1, article))")
        yield from (node for node in hidden if not self._can_be_opened(node))
        moved = (node for node in self._styles.off_screen() if not self._can_be_opened(node))
        for label in (*page.css(_FOR_SCREEN_READERS), *moved):
            if not _stands_for_a_sign(label):
                yield label

    def tabs(self) -> Iterator[tuple[Node, Node]]:
        """Each tab, with the panel that it opens."""
        by_id = {node.id: node for node in self._page.css("[id]")}
        for target, controls in self._controls.items():
            if (panel := by_id.get(target)) and "tab" in names(panel) + attribute(panel, "role"):
                yield from ((tab, panel) for tab in controls[:1] if _is(tab, _TAB))
        for panel in self._page.css("[role=tabpanel][aria-labelledby]"):
            if (tab := by_id.get(attribute(panel, "aria-labelledby"))) and _is(tab, _TAB):
                yield tab, panel
        for labels in self._page.css(".tabbed-labels"):  # MkDocs pairs them by their order.
            if panels := neighbour(labels, before=False):
                yield from zip(labels.iter(), panels.iter(), strict=False)

    def _can_be_opened(self, node: Node) -> bool:
        if (
            node.tag in ("html", "body")  # Until a script has run.
            or attribute(node, "hidden") == "until-found"
            or attribute(node, "role") == "tabpanel"
            or _STREAMED.fullmatch(node.id or "")
            or (node.tag != "main" and node.css_first("main, [role=main]"))
        ):
            return True
        own = f"{names(node)} {attribute(node, 'role')}"
        if _pops_up(node, own) or node.tag in ("input", "select", "textarea", "button", "img"):
            return False
        if controls := self._controls.get(node.id or ""):
            return any(attribute(each, "aria-haspopup") in ("", "false") for each in controls)
        if _NOTICE.search(own):
            return False
        if self._styles.opened_classes.intersection(attribute(node, "class").split()):
            return True
        if _FOLD.search(own) or (node.tag not in ("span", "a") and self._is_bare_fold(node.parent)):
            return True
        if node.tag == "span" or not (before := neighbour(node, before=True)):
            return False
        if switch := _switch_in(before):
            return "aria-haspopup" not in switch.attrs
        # A script that is not in the file may open an answer when its question is clicked.
        asks = before.text(strip=True).endswith(("?", "？", "؟")) and not before.css_first("li")
        return asks or before.tag == "dt"

    def _is_bare_fold(self, node: Node | None) -> bool:
        """It is named like a question with its answer, and nothing says which part opens."""
        if node is None or node.tag in ("body", "main"):
            return False
        if node.mem_id not in self._bare_folds:
            named = _FOLD.search(own := names(node)) and not _PANEL.search(own)
            marked = named and node.css_first("[aria-controls], [data-bs-target], details")
            self._bare_folds[node.mem_id] = bool(named and not marked)
        return self._bare_folds[node.mem_id]


def _is_shrunk_away(node: Node) -> bool:
    """Of one with only words in it, since an element inside could set another size."""
    style = attribute(node, "style")
    is_gone = _NOTHING.search(style) and not _ANIMATED.search(style)
    return bool(is_gone and node.text().strip())  # A spacer still keeps its neighbours apart.


def _pops_up(node: Node, named: str) -> bool:
    """A restaurant's menu has no links, and an answer may be about cookies."""
    if "menu" in named and node.css_first("a, button"):
        return True
    return bool(_POP_UP.search(named)) and not re.search("faq|answer|accordion", named)


def _targets(control: Node) -> list[str]:
    if "aria-controls" in control.attrs:
        return attribute(control, "aria-controls").split()
    given = (attribute(control, name) for name in ("data-target", "data-bs-target", "data-tab"))
    scripted = attribute(control, "onclick") + attribute(control, "href")
    linked = unquote(attribute(control, "href").partition("#")[2])
    found = [*(name.lstrip("#") for name in given), *re.findall(r"['\"]#?([\w-]+)['\"]", scripted)]
    return list(filter(None, [*found, linked]))


def _switch_in(node: Node) -> Node | None:
    """One that opens what follows it: it has no other words around it, and no other target."""
    switch = node.css_first(_SWITCH)
    if not switch or switch.text(strip=True) != node.text(strip=True):
        return None
    return None if "aria-controls" in switch.attrs or _is(switch, "[type=submit]") else switch


def _stands_for_a_sign(label: Node) -> bool:
    """Words for screen readers are read only in place of an icon, or of a fraction's bar."""
    words = label.text(strip=True)
    if not any(map(str.isalnum, words)):
        return True
    if label.tag not in ("span", "div") or (label.parent and label.parent.tag in ("a", "button")):
        return False
    beside = (neighbour(label, before=True), neighbour(label, before=False))
    icons = (each for each in beside if each and _is(each, "i, svg, img, span:empty"))
    return any(icons) or not has_words_beside(label)


def _is(node: Node, selector: str) -> bool:
    first = node.css_first(selector)
    return first is not None and first.mem_id == node.mem_id
