"""The words that stand for what is not text: pictures, icons, form fields and equations."""

import re
from itertools import islice

from lxml.html import fragment_fromstring

from ponder_retrieval.reading.html.blocks import Block, Kind
from ponder_retrieval.reading.html.counters import integer
from ponder_retrieval.reading.html.parsing import (
    Node,
    attribute,
    has_words_beside,
    names,
    neighbour,
    upwards,
)
from ponder_retrieval.reading.office.formulas import from_mathml
from ponder_retrieval.reading.office.symbols import check_box

_EMBEDDED = {"iframe", "frame", "object", "embed", "video", "audio", "canvas"}
_FIELDS = {"input", "select", "textarea", "progress", "meter"}
_TYPESET = re.compile(r"(?:^| )(?:katex|mwe-math-element|MathJax(?:_CHTML|_SVG)?)(?: |$)")
_ICON = re.compile(r"icon|emoji|material-symbols|\b(?:fa[srlb]?|bi|checkbox)\b", re.I)
_SIGNS = {
    re.compile(r"checkbox-on"): check_box(True),
    re.compile(r"checkbox-off"): check_box(False),
    re.compile(r"[-#](?:check|checkmark|tick|done)(?![a-z\d])"): "✓",
    re.compile(r"[-#](?:times|xmark|cross|x|close|clear|cancel)(?![a-z\d])"): "✗",
}
_SWITCH = re.compile(r"\btabs?\d*\b|tabbed|toggle|accordion|dropdown|(?<![\w-])button$")
_FORMULAS = ("data-math", "data-latex", "data-tex")
_LABELS = ("alt", "aria-label", "title")
_NO_LABEL = re.compile(
    r"(?:inline )?(?:image|picture|photo|img|icon|graphic)? ?\d*|[^ ]*\.(?:png|jpe?g|gif|svg|webp)"
    r"|cid:.*|.*Description automatically generated.*|.*AI-generated content may be incorrect\.?",
    re.I | re.S,
)
_DECORATION_PIXELS = 40
_RULE_PIXELS = 8


def stand_in(node: Node, tag: str, attributes: dict[str, str | None]) -> str | Block | None:
    """Its words, or a block that says it is unread. None for an ordinary element."""
    if tag in ("img", "svg"):
        return _picture(node)
    if tag in _FIELDS:
        return _field(node)
    if tag in _EMBEDDED:
        return "" if _pixels(node) <= _RULE_PIXELS else Block(Kind.UNREAD, label="embedded object")
    if tag == "math" or tag.endswith(":math"):
        return _equation(node)
    if tag == "script":
        return _formula_source(node) if "math/tex" in (attributes.get("type") or "") else ""
    if not attributes:
        return None
    classes = attributes.get("class") or ""
    if tag == "mjx-container" or _TYPESET.search(classes):
        return _typeset(node)
    if attributes.get("role") == "img":
        return _label(node) or None
    if tag in ("i", "span", "div", "td", "a") or "icon" in tag:
        return _icon(node, classes) if classes or attributes.keys() & _LABELS else None
    return None


def _label(node: Node) -> str:
    labels = [attribute(node, name).strip() for name in _LABELS]
    if node.tag == "svg":
        labels += [child.text().strip() for child in node.iter() if child.tag == "title"]
    # A number alone is a label, though "image 3" is not.
    return next((each for each in labels if each.isdigit() or not _NO_LABEL.fullmatch(each)), "")


def _picture(node: Node) -> str | Block:
    drawn = " ".join(text.text(separator=" ") for text in node.css("text, foreignObject"))
    if _in_a_control(node) and not _alone_in_cell(node):
        return drawn
    if label := f"{_label(node)} {drawn}".strip():
        below = (neighbour(each, before=False) for each in islice(upwards(node), 3))
        captions = (each.text() for each in below if each and each.tag == "figcaption")
        return "" if label in next(captions, "") else label
    if node.tag == "svg":
        used = (name or "" for use in node.css("use") for name in use.attributes.values())
        if sign := _sign(node, " ".join([attribute(node, "class"), *used])):
            return sign
    if attribute(node, "aria-hidden") == "true" and not _alone_in_cell(node):
        return ""
    unsized_icon = node.tag == "svg" and not node.css_first("image") and _pixels(node, 0) == 0
    if _alone_in_cell(node):
        matters = _pixels(node) > _RULE_PIXELS
    else:
        matters = _pixels(node) > _DECORATION_PIXELS and not unsized_icon
    if not matters or attribute(node, "role") in ("presentation", "none"):
        return ""
    return Block(Kind.UNREAD, label="picture", address=attribute(node, "src"))


def _pixels(node: Node, unknown: int = 1000) -> int:
    """Its shorter side, as far as the page says."""
    sides = [attribute(node, "width"), attribute(node, "height")]
    sides += re.findall(r"(?<![\w-])(?:width|height):\s*([\d.]+px)", attribute(node, "style"))
    return min((integer(s, unknown) for s in sides if s and "%" not in s), default=unknown)


def _icon(node: Node, classes: str) -> str | None:
    named = bool(_ICON.search(classes))
    if node.first_child is not None:
        # An icon font draws a picture for a name such as "check_circle".
        if "material-" in classes and named and re.fullmatch(r"[a-z_]+", node.text(strip=True)):
            name = node.text(strip=True)
            return _label(node) or _sign(node, f"-{name}") or name * _alone_in_cell(node)
        if not attribute(node, "aria-label") or any(map(str.isalnum, node.text())):
            return None
    if _in_a_control(node) and not _alone_in_cell(node):
        return None
    if label := _label(node):
        return f"{node.text()} {label}"
    return (_sign(node, classes) or None) if named else None


def _sign(icon: Node, named: str) -> str:
    """A tick or a cross, where it says yes or no: as a cell's value, or before an item."""
    sign = next((sign for name, sign in _SIGNS.items() if name.search(named)), "")
    return sign if sign and ("checkbox" in named or _alone_in_cell(icon) or _leads(icon)) else ""


def _leads(icon: Node) -> bool:
    """Whether it comes first in an item of a list."""
    for each in upwards(icon):
        if each.tag == "li":
            return not _in_a_control(icon)
        before = each.prev
        if before and (before.prev or before.is_element_node or before.text(strip=True)):
            return False
    return False


def _in_a_control(node: Node) -> bool:
    """There a label says what a click does, such as "Close", and is no part of the content."""
    for each in upwards(node):
        if each.tag == "button" or (each.tag == "a" and node.tag != "img"):
            return True
    return False


def _alone_in_cell(node: Node) -> bool:
    for each in upwards(node):
        if each.tag == "td" or has_words_beside(each):
            return each.tag == "td"
    return False


def _field(node: Node) -> str:
    if node.tag == "textarea":
        return node.text()
    if node.tag == "select":
        chosen = node.css("option[selected]")
        if "multiple" not in node.attrs:
            chosen = chosen[-1:] or node.css("option")[:1]
        return ", ".join(attribute(each, "label") or each.text().strip() for each in chosen)
    kind, value = attribute(node, "type").lower(), attribute(node, "value")
    if kind in ("checkbox", "radio"):
        # Tabs and folds that work without scripts keep their state in one.
        is_switch = _SWITCH.search(
            f"{names(node)} {node.attrs.get('name')} {node.attrs.get('role')}"
        )
        return "" if is_switch else check_box("checked" in node.attrs)
    if node.tag != "input":
        return f"{value} of {attribute(node, 'max') or 1}" if value else ""
    return "" if kind in ("hidden", "password", "file", "image", "color") else value


def _equation(math: Node) -> str:
    unprefixed = re.sub(r"(</?)\w+:", r"\1", math.html or "")
    return from_mathml(fragment_fromstring(unprefixed)) or attribute(math, "alttext")


def _typeset(node: Node) -> str | Block | None:
    """KaTeX, MathJax and Wikipedia draw an equation, and keep it beside that as MathML."""
    if equation := node.css_first("math"):
        return _equation(equation)
    if (source := neighbour(node, before=False)) and source.tag == "script":
        return source.text()
    if node.css_first("mjx-math, .katex-html, .mjx-math, svg") is None:
        return None
    # What is drawn has its parts in no order that can be read.
    given = (attribute(each, name) for each in islice(upwards(node), 3) for name in _FORMULAS)
    return next(filter(None, given), _label(node)) or Block(Kind.UNREAD, label="equation")


def _formula_source(script: Node) -> str:
    """MathJax would draw it on opening the page, unless the page was saved with it drawn."""
    drawn = neighbour(script, before=True)
    is_drawn = drawn and drawn.css_first(".MathJax, .MathJax_CHTML, .MathJax_SVG")
    return "" if is_drawn else script.text()
