"""A run as the Markdown of a chat message, and what such a message said when it comes back."""

from collections.abc import Iterator
from itertools import takewhile

from ponder.conventions.places import full_name_of, quote_of, without_folders
from ponder.text import contains, words
from ponder.v1.answer_pb2 import Answer, Citation
from ponder.v1.runs_pb2 import Run
from ponder.v1.search_pb2 import EarlierTurn
from ponder_gateway.exports import markdown
from ponder_gateway.exports.answer_text import blocks_of
from ponder_gateway.exports.caveats import caveats_of
from ponder_gateway.exports.report import not_found, quotation
from ponder_gateway.exports.tree import Node, leaf, line

_SOURCES = "Sources"


def paragraphs_of(run: Run) -> list[str]:
    """The answer with its doubtful sentences marked, then its sources. Joined, the message."""
    first, *rest = map(_rendered, _blocks(run))
    return [first, *(f"\n\n{block}" for block in rest)]


def thought_of(text: str) -> str:
    return f"{_rendered(line('paragraph', text))}\n\n"


def read_back(message: str) -> EarlierTurn:
    """Its words without markup or sources. Another model's message reads as well as Ponder's."""
    blocks = blocks_of(Answer(text=message, citations=[Citation(number=n) for n in range(100)]))
    said = [_said(b) for b in takewhile(lambda block: block.words != _SOURCES, blocks)]
    return EarlierTurn(answer=" ".join(said), short_answer=_lead(blocks))


def _blocks(run: Run) -> Iterator[Node]:
    answer = run.answer
    blocks = blocks_of(answer)
    # A follow-up is read against it, so it must be in the words that come back.
    if answer.short_answer and not contains(words(blocks[0].words), words(answer.short_answer)):
        yield _label(answer.short_answer)
    yield from blocks
    if gaps := not_found(answer, blocks):
        yield from (line("paragraph", "Not found:"), *gaps)
    yield from (line("aside", caveat) for caveat in caveats_of(run))
    if answer.citations:
        yield _label(_SOURCES)
    for citation in answer.citations:
        place = full_name_of(without_folders(citation))
        yield Node("paragraph", [Node("marker", number=citation.number), leaf("text", f" {place}")])
        yield quotation(citation, quote_of(citation))


def _said(block: Node) -> str:
    if block.kind in ("table", "tr"):  # Or its cells would run together.
        return " ".join(filter(None, map(_said, block.children)))
    return block.words.strip()


def _lead(blocks: list[Node]) -> str | None:
    """The short answer: a first paragraph that is all bold, but for its markers and flag."""
    if blocks and blocks[0].kind == "paragraph":
        match [part for part in blocks[0].children if part.words.strip(" .")]:
            case [Node(kind="strong") as bold, *rest] if all(map(_is_flag, rest)):
                return bold.words.strip(" .")
    return None


def _is_flag(part: Node) -> bool:
    return part.kind == "flag" or (part.kind == "strong" and part.words.startswith("("))


def _label(text: str) -> Node:
    return Node("paragraph", [line("strong", text)])


def _rendered(block: Node) -> str:
    return markdown.of_blocks([block]).rstrip("\n")
