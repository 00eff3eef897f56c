"""Walks a page in reading order, and gathers its words into blocks."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from ponder_retrieval.reading.draft import Draft
from ponder_retrieval.reading.html.blocks import Block, Kind, words_in
from ponder_retrieval.reading.html.counters import Counters, integer, marker
from ponder_retrieval.reading.html.grids import Box, Row, table_blocks
from ponder_retrieval.reading.html.hiding import Hiding
from ponder_retrieval.reading.html.look import Look, look_of
from ponder_retrieval.reading.html.objects import stand_in
from ponder_retrieval.reading.html.parsing import Node, Page, attribute
from ponder_retrieval.reading.html.styles import Style, Styles
from ponder_retrieval.reading.html.words import Words
from ponder_retrieval.reading.office.symbols import check_box

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCKS = {
    *_HEADINGS,
    *"address article aside blockquote body caption center dd details div dl dt fieldset "  # noqa: SIM905
    "figcaption figure footer form header hgroup hr legend li main menu nav ol p pre section "
    "summary table td th tr ul".split(),
}
_NEVER_SHOWN = {
    "head",
    "title",
    "style",
    "noscript",
    "template",
    "datalist",
    "noframes",
    "rp",
    "rt",
}
_ROLES = {"table": "table", "grid": "table", "row": "tr"}
_ROLES |= {"cell": "td", "gridcell": "td", "columnheader": "th", "rowheader": "th"}
# Classes that make a box, in style sheets that are not saved with the page.
_BOXES = {"aui-lozenge", "badge", "block", "chip", "d-block", "inline-block", "selected-value"}
_SPACED = re.compile(r"(?:margin|padding)-(?:left|right):\s*(?:[4-9]|\d\d|(?:0?\.[3-9]|[1-3])r?em)")
_GOOGLE_LIST_LEVEL = re.compile(r"lst-kix_\w+-(\d)")
_LINE_BREAK = Look(keeps_lines=True)
_WORD_LIST_LEVEL = re.compile(r"level(\d)")
_TYPED_NUMBER = re.compile(r"(\d{1,3}(?:\.\d+)*[.)]|\(\w{1,4}\))\s+(?=\S)")
_NUMBER_FIRST = re.compile(r"\s*(\(?(?:\d+(?:\.\d+)*[.)]?|[a-zA-Z]{1,5}[.)])\)?)\s*$")


def blocks_of(
    page: Page,
    draft: Draft,
    *,
    without: Iterable[Node] = (),
    sheet_at: Callable[[str], str] | None = None,
) -> list[Block]:
    """The draft only counts what is struck out.

    `sheet_at` gives a style sheet that the page links to, where one came with it.
    """
    styles = Styles(page, sheet_at)
    hiding = Hiding(page, styles)
    tabs = {panel.mem_id: tab for tab, panel in hiding.tabs()}
    skipped = {node.mem_id for node in (*without, *hiding.unseen(), *tabs.values())}
    flow = _Flow(draft, styles, skipped, tabs)
    if page.root:
        flow.visit(page.root, Look(), 0)
    return flow.blocks


@dataclass
class _List:
    depth: int  # In the page.
    level: int
    next: int = 1
    step: int = 1


class _Flow:
    def __init__(
        self, draft: Draft, styles: Styles, skipped: set[int], tabs: dict[int, Node]
    ) -> None:
        self.blocks: list[Block] = []
        self._styles, self._skipped, self._tabs = styles, skipped, tabs
        self._draft = draft
        self._words = Words(draft)
        self._kind = Kind.PARAGRAPH
        self._item: Block | None = None  # One whose first words are awaited.
        self._lists = [_List(0, 0)]
        self._tables: list[list[Row]] = []
        self._counters = Counters()

    def visit(self, node: Node, around: Look, depth: int) -> None:
        tag = node.tag or ""
        if tag in _NEVER_SHOWN or node.mem_id in self._skipped:
            return
        attributes, style = node.attributes, self._styles.of(node)
        look = look_of(tag, attributes, style, around)
        if style:
            self._counters.update(style, depth)
        if tab := self._tabs.get(node.mem_id):  # Its name is read where its words are.
            self.flush()
            self._words.add_apart(" ".join(tab.text().split()), look)
            self.flush()
        if tag == "br":
            self._words.add("\n", _LINE_BREAK)
        elif tag in ("td", "th"):
            self._block(node, tag, style, look, depth)
        elif (shown := stand_in(node, tag, attributes)) is not None:
            self._object(shown, look)
        elif (tag := _ROLES.get(attributes.get("role") or "", tag)) in _BLOCKS or _is_block(style):
            self._block(node, tag, style, look, depth)
        else:
            boxed = _is_boxed(tag, attributes, style)
            if boxed:
                self._words.edge()
            self._children(node, style, look, depth)
            if boxed:
                self._words.edge()
            if _floats(style) and len(node.text(strip=True)) > 1:  # Not a drop capital.
                self._words.add(" ", look)
            if tag == "ruby" and (reading := "".join(rt.text() for rt in node.css("rt"))):
                self._words.add(f"({reading})", look)

    def flush(self) -> None:
        words, self._words = self._words, Words(self._draft)
        if not (text := str(words)):
            return
        text = words.indent + text if self._kind is Kind.CODE else text
        block = self._item if self._item and self._kind is Kind.PARAGRAPH else Block(self._kind)
        if block.label == "-" and (typed := _TYPED_NUMBER.match(text)):
            block, text = replace(block, label=typed[1]), text[typed.end() :]
        self.blocks.append(replace(block, text=text, quote=words.quote))
        self._item = None

    def _block(self, node: Node, tag: str, style: Style, look: Look, depth: int) -> None:
        if tag in ("div", "p") and style.get("display") == "inline":
            return self._children(node, style, look, depth)
        self.flush()
        if tag in ("li", "pre", "table") and self._item and self._item.label != "-":
            self._add(Block(Kind.PARAGRAPH, self._item.label), look)  # No words of its own open it.
            self._item = None
        if tag in _HEADINGS or attribute(node, "role") == "heading":
            level = _HEADINGS.get(tag) or integer(attribute(node, "aria-level"), 2)
            item = self._item
            with self._aside() as inner:
                self._children(node, style, look, depth)
            number = item.label if item and item.label != "-" else ""
            if words := words_in(inner):
                self._add(Block(Kind.HEADING, f"{number} {words}".strip(), level), look)
            self.blocks += [block for block in inner if block.kind is Kind.UNREAD]
        elif tag == "table":
            self._tables.append([])
            self._children(node, style, look, depth)
            self.flush()
            for block in table_blocks(self._tables.pop()):
                self._add(block, look)
        elif tag in ("td", "th") and self._tables and self._tables[-1]:
            self._cell(node, tag, style, look, depth)
        else:
            with self._context(node, tag, style, look, depth):
                self._children(node, style, look, depth)
                self.flush()
        return None

    @contextmanager
    def _context(
        self, node: Node, tag: str, style: Style, look: Look, depth: int
    ) -> Iterator[None]:
        """What a block changes for the words inside it."""
        kind, lists, first = self._kind, len(self._lists), len(self.blocks)
        if tag == "pre":
            self._kind = Kind.CODE
        elif tag == "tr" and self._tables:
            self._tables[-1].append(Row((node.parent and node.parent.tag) or ""))
        elif tag in ("ol", "ul", "menu"):
            self._lists.append(self._list(node, depth))
        elif tag == "li":
            self._start_item(node, style, look)
        yield
        self._kind = kind
        del self._lists[lists:]
        if tag == "li":
            self._item = None
        elif tag == "dd":
            self._join_to_term(first)
        elif (level := _WORD_LIST_LEVEL.search(style.get("mso-list", ""))) and self.blocks[first:]:
            self.blocks[-1] = _word_item(self.blocks[-1], int(level[1]))

    def _children(self, node: Node, style: Style, look: Look, depth: int) -> None:
        self._generated(node, "before", look, depth + 1)
        in_boxes = style.get("display", "").endswith(("flex", "grid"))
        child = node.first_child
        while child is not None:
            if child.is_element_node:
                self.visit(child, look, depth + 1)
            elif text := child.text_content:
                self._words.add(text, look)
            if in_boxes:
                self._words.edge()
            child = child.next
        self._generated(node, "after", look, depth + 1)
        self._counters.end(depth + 1)

    def _add(self, block: Block, look: Look) -> None:
        block.quote = max(block.quote, look.quote)
        self.blocks.append(block)

    def _object(self, shown: str | Block, look: Look) -> None:
        if isinstance(shown, Block) and not look.invisible:
            self._add(shown, look)
            self._words.edge()
        elif isinstance(shown, str):
            self._words.add_apart(shown, look)

    def _generated(self, node: Node, pseudo: str, look: Look, depth: int) -> None:
        style = self._styles.of(node, pseudo)
        if "content" not in style or style.get("display") == "none":
            return
        self._counters.update(style, depth)
        text = self._counters.content(style, node)
        if self._item and node.tag == "li" and pseudo == "before" and self._item.label == "-":
            if number := _NUMBER_FIRST.match(text):
                self._item.label = number[1]
            if number or not re.search(r"[\w✓✔✗✘]", text):
                return
        if "counter" in style["content"] and self._kind is Kind.CODE:
            return  # A line's number.
        if re.search(r"[\w✓✔✗✘%$€£]", text):
            self._object(text, look_of("", {}, style, look))

    def _list(self, node: Node, depth: int) -> _List:
        named = _GOOGLE_LIST_LEVEL.search(attribute(node, "class"))  # It never nests its lists.
        level = int(named[1]) + 1 if named else len(self._lists)
        if "reversed" in node.attrs:
            count = sum(li.tag == "li" and li.mem_id not in self._skipped for li in node.iter())
            return _List(depth, level, integer(attribute(node, "start"), count), -1)
        return _List(depth, level, integer(attribute(node, "start"), 1))

    def _start_item(self, node: Node, style: Style, look: Look) -> None:
        owner = self._lists[-1]
        number = integer(attribute(node, "value"), owner.next)
        owner.next = number + owner.step
        self._counters.set("list-item", number, owner.depth + 1)
        styled = self._counters.content(self._styles.of(node, "marker"), node).strip()
        kind = "none" if style.get("display") in ("block", "flex", "grid") else look.list_style
        label = styled if re.search(r"\w", styled) else marker(number, kind)
        self._item = Block(Kind.ITEM, level=owner.level, label=label)
        if "data-inline-task-id" in node.attrs:  # Confluence draws its box.
            self._words.add_apart(check_box("checked" in attribute(node, "class").split()), look)

    def _cell(self, node: Node, tag: str, style: Style, look: Look, depth: int) -> None:
        with self._aside() as inner:
            self._children(node, style, look, depth)
        if not inner and (label := attribute(node, "aria-label")):
            inner.append(Block(Kind.PARAGRAPH, label))
        # HTML's own limits. A span of no rows reaches the table's end.
        rows = min(max(integer(attribute(node, "rowspan"), 1), 0), 65534) or 65534
        columns = min(max(integer(attribute(node, "colspan"), 1), 1), 1000)
        self._tables[-1][-1].boxes.append(Box(inner, tag == "th", rows, columns))

    def _join_to_term(self, first: int) -> None:
        """A definition stays in one paragraph with its term, so that they are found together."""
        match self.blocks[max(first - 1, 0) : first + 1]:
            case [Block(Kind.PARAGRAPH) as term, Block(Kind.PARAGRAPH) as definition]:
                term.text += f"\n{definition.text}"
                del self.blocks[first]

    @contextmanager
    def _aside(self) -> Iterator[list[Block]]:
        """Gathers blocks apart from the page's."""
        outer, self.blocks, self._item = self.blocks, [], None
        yield self.blocks
        self.flush()
        self.blocks = outer


def _is_block(style: Style) -> bool:
    kinds = ("block", "flex", "grid", "list-item", "table", "table-row")
    return style.get("display") in kinds and not _floats(style)


def _floats(style: Style) -> bool:
    return style.get("float") in ("left", "right")


def _is_boxed(tag: str, attributes: dict[str, str | None], style: Style) -> bool:
    if _floats(style):
        return False
    if _SPACED.search(attributes.get("style") or ""):
        return True
    if "display" in style:
        return style["display"] not in ("inline", "contents")
    classes = attributes.get("class") or ""
    return tag in ("button", "label") or not _BOXES.isdisjoint(classes.split())


def _word_item(block: Block, level: int) -> Block:
    """Word saves an item as a paragraph: its number, a run of fixed spaces, then its words."""
    number, _, words = block.text.strip().partition("\xa0")
    if block.kind is not Kind.PARAGRAPH or not words or len(number) > 20:
        return block
    label = number.strip() if len(number.strip()) > 1 or number.strip().isdigit() else "-"
    return replace(block, kind=Kind.ITEM, text=words, label=label, level=level)
