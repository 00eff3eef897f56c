"""Reads an answer's Markdown into the tree. Links, images and HTML stay the words that they are."""

import re
from collections.abc import Iterator, Sequence
from typing import cast, get_args

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from ponder.conventions.rows import MARKDOWN_TABLE
from ponder.conventions.runs import doubted_sections
from ponder.v1.answer_pb2 import Answer, AnswerSection
from ponder_gateway.exports.tree import Kind, Node, leaf

# The writers escape every bracket of a document's, so neither form can be forged.
_MARK = re.compile(r"\[(unsupported )?([0-9]{1,4})\]")
_NOT_UNDERSTOOD = ["link", "image", "autolink", "reference", "entity", "hr"]
_ALIASES = {"code_block": "fence"}
# Only those that a viewer just colours. It would draw or run `mermaid`, `math`, `html` or `svg`.
_LANGUAGES = frozenset(
    """bash c console cpp csharp css diff dockerfile go ini java javascript js json kotlin php
    powershell py python ruby rust sh shell sql swift toml ts typescript yaml""".split()  # noqa: SIM905
)
_STYLES = ("strong", "em")
_HEADING_LEVEL = 3  # below the report's own


def blocks_of(answer: Answer) -> list[Node]:
    """With a flag after each section that failed its check, or cites and was never checked."""
    doubted = doubted_sections(answer)
    flags = [f"Not supported: {s.problem}" if s.problem else "Not verified" for s in doubted]
    marks = {f"[unsupported {at}]": leaf("flag", flag) for at, flag in enumerate(flags)}
    marks |= {f"[{c.number}]": Node("marker", number=c.number) for c in answer.citations}

    parser = MarkdownIt("commonmark", {"html": False}).enable("table").disable(_NOT_UNDERSTOOD)
    parser.inline.ruler.push("mark", _read_mark)
    open_nodes = [Node("document")]
    for token in _flattened(parser.parse(_flagged(answer.text, doubted))):
        if token.nesting > 0:
            open_nodes.append(_opened(token, open_nodes))
        elif token.nesting < 0:
            open_nodes.pop()
        elif token.type == "mark":
            open_nodes[-1].children.append(marks.get(token.content) or leaf("text", token.content))
        else:
            text = token.content if not token.type.endswith("break") else " "
            node = leaf(_kind_of(token) or "text", text.rstrip("\n"))
            node.language = token.info.strip() if token.info.strip() in _LANGUAGES else ""
            open_nodes[-1].children.append(node)
    return open_nodes[0].children


def _flagged(text: str, doubted: Sequence[AnswerSection]) -> str:
    for at, section in reversed(list(enumerate(doubted))):
        before = text[: section.end].rstrip(" \n")
        if before.endswith(("```", "~~~")) or MARKDOWN_TABLE.fullmatch(
            before[section.start :].strip()
        ):
            gap = "\n\n"
        else:
            before, gap = before.rstrip(" \n|"), " "  # Past a row's last bar, it would be dropped.
        text = f"{before}{gap}[unsupported {at}]{text[len(before) :]}"
    return text


def _read_mark(state: StateInline, silent: bool) -> bool:
    if not (mark := _MARK.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("mark", "", 0).content = mark[0]
    state.pos = mark.end()
    return True


def _flattened(tokens: Sequence[Token]) -> Iterator[Token]:
    for token in tokens:
        yield from token.children or () if token.type == "inline" else [token]


def _opened(token: Token, open_nodes: Sequence[Node]) -> Node:
    """What adds nothing, such as a table's body or emphasis in emphasis, joins its parent."""
    kind, parent = _kind_of(token), open_nodes[-1]
    if kind is None or (kind in _STYLES and any(node.kind == kind for node in open_nodes)):
        return parent
    number = _HEADING_LEVEL if kind == "heading" else int(token.attrs.get("start", 1))
    numeric = token.attrs.get("style") == "text-align:right"
    parent.children.append(Node(kind, number=number, numeric=numeric))
    return parent.children[-1]


def _kind_of(token: Token) -> Kind | None:
    name = token.type.removesuffix("_open")
    name = _ALIASES.get(name, name)
    return cast(Kind, name) if name in get_args(Kind) else None
