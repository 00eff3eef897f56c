"""What an export says of a run, in whichever format."""

import re
from collections.abc import Iterable, Iterator

from ponder.conventions.formats import file_of, format_of
from ponder.conventions.places import Place, quote_of, title_of, whereabouts, without_folders
from ponder.conventions.runs import UNFINISHED, searches_of
from ponder.errors import FailedPrecondition
from ponder.v1.answer_pb2 import (
    VERDICT_ANSWERED,
    VERDICT_INSUFFICIENT,
    VERDICT_PARTIAL,
    Answer,
    Citation,
)
from ponder.v1.documents_pb2 import IMPORTANCE_HIGH, IMPORTANCE_LOW, IMPORTANCE_MEDIUM, Passage
from ponder.v1.plan_pb2 import STRATEGY_PIVOT, STRATEGY_RELAX, STRATEGY_REWRITE
from ponder.v1.runs_pb2 import Run
from ponder_gateway.exports.answer_text import blocks_of
from ponder_gateway.exports.caveats import caveats_of
from ponder_gateway.exports.charts import chart_of
from ponder_gateway.exports.tree import Node, leaf, line

_VERDICTS = {
    VERDICT_ANSWERED: "Answered",
    VERDICT_PARTIAL: "Partly answered",
    VERDICT_INSUFFICIENT: "Not enough evidence",
}
_IMPORTANCE = {IMPORTANCE_HIGH: "key", IMPORTANCE_MEDIUM: "supporting", IMPORTANCE_LOW: "context"}
_REFINED = {
    STRATEGY_RELAX: "more widely",
    STRATEGY_REWRITE: "reworded",
    STRATEGY_PIVOT: "in another way",
}
# Any other line end in a quote is where its file happened to wrap.
_MEANT_BREAK = re.compile(r"(?<=[.!?:;।॥。])[ \r]*\n|\n(?=[ \t\r]*(?:\n|(?:[-*+|]|\d+[.)]) ))")


def report_of(run: Run) -> Node:
    """A document that begins with the question, as its title."""
    check_exportable(run)
    body = _answer(run) if run.HasField("answer") else _passages(run)
    return Node("document", [*_head(run), *body, *_searches(run), _colophon(run)])


def not_found(answer: Answer, blocks: Iterable[Node]) -> list[Node]:
    """A list of what is missing, unless the answer's own blocks say it all."""
    said = "".join(block.words for block in blocks)
    unsaid = [line("paragraph", gap) for gap in answer.missing if gap not in said]
    return [_list_of(unsaid)] if unsaid else []


def quotation(place: Citation | Passage, quote: str) -> Node:
    if format_of(file_of(place.document_id, place.source)) == "code" or "```" in quote:
        return Node("blockquote", [leaf("fence", quote)])
    parts = _MEANT_BREAK.split(quote)
    return Node("blockquote", [line("paragraph", part) for part in parts if part.strip()])


def check_exportable(run: Run) -> None:
    if run.status in UNFINISHED:
        raise FailedPrecondition("The run has not ended. Export it once it has.")
    searched = not run.HasField("conversation_id") and run.search.HasField("agentic")
    if not (searched or run.HasField("answer")):
        ending = "failed" if run.HasField("error") else "was cancelled"
        raise FailedPrecondition(f"The run {ending} before it had anything to export. Ask again.")


def _head(run: Run) -> Iterator[Node]:
    yield line("heading", run.search.query, 1)
    facts = {
        "Understood as": run.standalone_query,
        "Verdict": _VERDICTS.get(run.answer.verdict, ""),
        "Short answer": run.answer.short_answer,
    }
    for name, value in facts.items():
        if value:
            yield Node("paragraph", [line("strong", f"{name}:"), leaf("text", f" {value}")])
    yield from (line("paragraph", caveat) for caveat in caveats_of(run))


def _answer(run: Run) -> Iterator[Node]:
    answer = run.answer
    blocks = blocks_of(answer)
    yield from _section("Answer", [*blocks, *chart_of(answer.working)])
    yield from _section("Not found", not_found(answer, blocks))
    yield from _section("Sources", [_source(c.number, c, quote_of(c)) for c in answer.citations])


def _passages(run: Run) -> list[Node]:
    found = [_source(number, p, p.text) for number, p in enumerate(run.search.results, 1)]
    return _section("Passages", found or [line("paragraph", "None was judged to be evidence.")])


def _source(number: int, cited: Place, quote: str) -> Node:
    place, importance = without_folders(cited), _IMPORTANCE.get(cited.importance)
    weight = importance and f"{importance} · relevance {place.score:.0%}"
    parts = [
        line("heading", f"[{number}] {title_of(place)}", 3),
        line("aside", " · ".join(filter(None, [whereabouts(place), weight]))),
        quotation(place, quote),
    ]
    return Node("source", parts, number=number)


def _searches(run: Run) -> list[Node]:
    notes: dict[str, str] = {}
    for iteration in searches_of(run):
        how = _REFINED.get(iteration.strategy)
        note = ", ".join(filter(None, [f"round {iteration.round}", how]))
        notes.setdefault(iteration.query.strip(), f" ({note})")
    if not run.iterations:  # A single pass searches for the question itself.
        notes = {run.standalone_query or run.search.query: ""} if run.plan.sub_queries else {}
    terms = [line("paragraph", f"{query}{note}") for query, note in notes.items() if query]
    return _section("Search terms", terms and [_list_of(terms)])


def _colophon(run: Run) -> Node:
    asked = f"{run.created_at.ToDatetime():%Y-%m-%d %H:%M} UTC"
    return line("aside", f"Ponder · asked {asked}")


def _section(heading: str, blocks: list[Node]) -> list[Node]:
    return [line("heading", heading, 2), *blocks] if blocks else []


def _list_of(paragraphs: Iterable[Node]) -> Node:
    return Node("bullet_list", [Node("list_item", [paragraph]) for paragraph in paragraphs])
