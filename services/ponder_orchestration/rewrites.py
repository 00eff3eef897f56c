"""Learns from ratings: new query text that rescued a helpful run is tried first for its asker."""

from collections.abc import Iterator, Sequence

from ponder.conventions.questions import check_range
from ponder.errors import InvalidInput
from ponder.v1.conversations_pb2 import Rewrite
from ponder.v1.evidence_pb2 import Probe
from ponder.v1.plan_pb2 import STRATEGY_PLANNED, STRATEGY_REWRITE
from ponder.v1.runs_pb2 import Feedback, Iteration, Run
from ponder_orchestration.runs.erasure import is_notice
from ponder_orchestration.runs.gist import gist_of
from ponder_orchestration.runs.provenance import lent_to_rewrite
from ponder_orchestration.runs.store.outcomes import GOOD_RATING

_MAX_COMMENT_CHARACTERS = 2000


def check_feedback(feedback: Feedback) -> None:
    check_range("rating", feedback.rating, 1, 5)
    if len(feedback.comment) > _MAX_COMMENT_CHARACTERS:
        raise InvalidInput(
            f"comment is over {_MAX_COMMENT_CHARACTERS:,} characters. Shorten it.", field="comment"
        )


def worth_remembering(run: Run, feedback: Feedback) -> list[Rewrite]:
    """A rewrite rescued a search if it found a result that the searches before it had not."""
    if feedback.rating < GOOD_RATING:
        return []
    collections = {passage.id: passage.collection for passage in run.search.results}
    found: dict[tuple[str, str], str] = {}
    for planned, rewrite, new in _rewrites_in(run.iterations):
        for passage_id in new & collections.keys():
            found[collections[passage_id], planned] = rewrite
    return [
        Rewrite(
            collection=collection,
            query=query,
            rewritten=rewritten,
            run_id=run.search.run_id,
            provenance=lent_to_rewrite(run, query, rewritten),
        )
        for (collection, query), rewritten in sorted(found.items())
        if not (is_notice(query) or is_notice(rewritten))
    ]


def recalled(probe: Probe, rewrites: Sequence[Rewrite]) -> Probe | None:
    """The newest rewrite of a planned search, whatever its case, word order and inflections."""
    if probe.strategy != STRATEGY_PLANNED or not rewrites:
        return None
    wanted = gist_of(probe.text)
    for rewrite in rewrites:
        if gist_of(rewrite.query) == wanted:
            again = Probe()
            again.CopyFrom(probe)
            again.text, again.strategy = rewrite.rewritten, STRATEGY_REWRITE
            return again
    return None


def _rewrites_in(iterations: Sequence[Iteration]) -> Iterator[tuple[str, str, set[str]]]:
    """The planned text, its rewrite, and the passages that became evidence only with that."""
    planned: dict[str, str] = {}
    evidence: dict[str, set[str]] = {}
    for step in iterations:
        relevant = {passage.passage_id for passage in step.passages if passage.relevant}
        known = evidence.setdefault(step.sub_query_id, set())
        if step.strategy == STRATEGY_PLANNED:
            planned[step.sub_query_id] = step.query
        elif step.strategy == STRATEGY_REWRITE and step.sub_query_id in planned:
            yield planned[step.sub_query_id], step.query, relevant - known
        known |= relevant
