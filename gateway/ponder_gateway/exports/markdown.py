"""The tree as Markdown, escaped so that a viewer finds no markup in the words."""

import re
from collections.abc import Iterable

from ponder.conventions.rows import CELL_BORDER
from ponder_gateway.exports.tree import Node

_ACTIVE = re.compile(
    # Not `]`, which is harmless alone: between `\[` and `\]`, chat front ends see TeX.
    r"[\\`*\[|~${]|(?<![^\W_])_|_(?![^\W_])"
    r"|^[(:]"  # After a marker, these would make a link of it.
    r"|:(?=//)|(?<=www)\.|(?<=\w)@"  # Viewers link bare addresses.
    r"|#(?=#*\s*$)",
    re.IGNORECASE,
)
_BLOCK_MARK = re.compile(r"^(?:(?=[#>+=-])|\d+(?=[.)]))")


def render(document: Node) -> bytes:
    return f"{of_blocks(document.children)}\n".encode()


def of_blocks(nodes: Iterable[Node]) -> str:
    return "\n\n".join(_block(node) for node in nodes if node.kind != "figure")


def _block(node: Node) -> str:
    match node.kind:
        case "heading":
            return f"{'#' * node.number} {_inlines(node)}"
        case "paragraph" | "aside":
            return _BLOCK_MARK.sub(r"\g<0>\\", _inlines(node).strip())
        case "blockquote":
            return "\n".join(f"> {line}" for line in of_blocks(node.children).split("\n"))
        case "bullet_list":
            return "\n".join(_item("- ", item) for item in node.children)
        case "ordered_list":
            numbered = enumerate(node.children, node.number)
            return "\n".join(_item(f"{number}. ", item) for number, item in numbered)
        case "table":
            header, *rows = map(_row, node.children)
            rules = (" ---: |" if cell.numeric else " --- |" for cell in node.children[0].children)
            return "\n".join([header, "|" + "".join(rules), *rows])
        case "fence":
            fence = _backticks(node.text, at_least=3)
            return f"{fence}{node.language}\n{node.text}\n{fence}"
    return of_blocks(node.children)


def _item(bullet: str, item: Node) -> str:
    # Not textwrap.indent: it skips a line of Unicode spaces, which would end the item's fence.
    return bullet + re.sub(r"\n(?=.)", "\n" + " " * len(bullet), of_blocks(item.children))


def _row(row: Node) -> str:
    # In a table, a bar ends even a code span.
    cells = (CELL_BORDER.sub(r"\\|", _inlines(cell)) for cell in row.children)
    return f"| {' | '.join(cells)} |"


def _inlines(parent: Node) -> str:
    return "".join(map(_inline, parent.children))


def _inline(node: Node) -> str:
    match node.kind:
        case "strong":
            return f"**{_inlines(node)}**"
        case "em":
            return f"*{_inlines(node)}*"
        case "code_inline":
            ticks, gap = _backticks(node.text, at_least=1), " " * ("`" in node.text)
            return f"{ticks}{gap}{node.text}{gap}{ticks}"
        case "marker":
            return f"[{node.number}]"
        case "flag":
            return f"**({_escaped(node.text)})**"
    return _escaped(node.text)


def _escaped(text: str) -> str:
    # As an entity, because not every viewer honours a backslash before `<`.
    return re.sub(r"&(?=[\w#])", "&amp;", _ACTIVE.sub(r"\\\g<0>", text)).replace("<", "&lt;")


def _backticks(code: str, *, at_least: int) -> str:
    return "`" * max([at_least, *(len(run) + 1 for run in re.findall("`+", code))])
