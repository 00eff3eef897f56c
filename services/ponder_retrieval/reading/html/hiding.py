"""Tells what is only folded away, for a person to open, from what is not there to be read."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from urllib.parse import unquote

from ponder_retrieval.reading.html.parsing import Node, Page, attribute, names, neighbour, upwards
from ponder_retrieval.reading.html.styles import Styles

_NEVER_CONTENT = (
    "dialog, [popover], [role=dialog], [role=alertdialog], [role=menu], [role=tooltip], .modal,"
    ".headerlink, .linenos, .copybtn, .md-clipboard, pre button,"
    r"[role=doc-pagebreak], [epub\:type=pagebreak], .MathJax_Preview"
)
_FOR_SCREEN_READERS = ".sr-only, .visually-hidden, .visuallyhidden, .screen-reader-text"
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
_POP_UP = re.compile(r"menu|modal|dialog|pop-?(?:up|over)|tooltip|overlay|cookie|consent|toast")
_NOTICE = re.compile(r"\b(?:error|success|alert|loading|spinner|template)\b")
_STREAMED = re.compile(r"S:[\da-f]+")  # React sends late content hidden, then moves it into place.


class Hiding:
    def __init__(self, page: Page, styles: Styles) -> None:
        self._page, self._styles = page, styles
        self._controls: defaultdict[str, list[Node]] = defaultdict(list)  # By their targets' ids.
        for control in page.css(_CONTROLS):
            for target in _targets(control):
                self._controls[target].append(control)

    def unseen(self) -> Iterator[Node]:
        page = self._page
        yield from page.css(_NEVER_CONTENT)
        hidden = [*page.css("[hidden]"), *self._styles.undisplayed()]
        if self._styles.incomplete:  # What is hidden from screen readers is probably hidden by it.
            hidden += page.css(":is(div, section, ul)[aria-hidden=true]:not(:has(h1, article))")
        yield from (node for node in hidden if not self._can_be_opened(node))
        for label in page.css(_FOR_SCREEN_READERS):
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
        if _POP_UP.search(own) or node.tag in ("input", "select", "textarea", "button", "img"):
            return False
        if controls := self._controls.get(node.id or ""):
            return any(attribute(each, "aria-haspopup") in ("", "false") for each in controls)
        if _NOTICE.search(own):
            return False
        if self._styles.opened_classes.intersection(attribute(node, "class").split()):
            return True
        around = islice(upwards(node), 1 if node.tag in ("span", "a") else 2)
        if any(_FOLD.search(names(each)) for each in around if each.tag not in ("body", "main")):
            return True
        switch = (before := neighbour(node, before=True)) and _switch_in(before)
        return bool(switch and node.tag != "span" and "aria-haspopup" not in switch.attrs)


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
    if label.tag not in ("span", "div") or not label.parent or _is(label.parent, "a, button"):
        return False
    beside = (neighbour(label, before=True), neighbour(label, before=False))
    icons = (each for each in beside if each and _is(each, "i, svg, img, span:empty"))
    return any(icons) or label.parent.text(strip=True) == words


def _is(node: Node, selector: str) -> bool:
    first = node.css_first(selector)
    return first is not None and first.mem_id == node.mem_id
