"""What admins learn from everyone's runs: what to write down, and what to test answers by.

Nothing is kept for it but the runs, and their words are shown as on any other reading. So what is
deleted, purged or expired is gone from here too.
"""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Sequence

from ponder.calls import current_call
from ponder.conventions.questions import MOST_GROUPED
from ponder.errors import Unavailable
from ponder.v1.gathering_pb2 import GroupQuestionsRequest, GroupQuestionsResponse
from ponder.v1.runs_pb2 import Feedback, Run
from ponder.v1.unanswered_pb2 import (
    Demand,
    ListRatedQuestionsResponse,
    ListUnansweredResponse,
    RatedQuestion,
    Topic,
    UnansweredQuestion,
)
from ponder_orchestration.runs.gist import question_of
from ponder_orchestration.runs.reader import RunReader
from ponder_orchestration.runs.store import RunStore
from ponder_orchestration.runs.store.outcomes import BAD_RATING, GOOD_RATING, Miss

GroupQuestions = Callable[[GroupQuestionsRequest], Awaitable[GroupQuestionsResponse]]

MOST_RATED = 2000
_CATCH_UP_SECONDS = 5
_EXPORT_CATCH_UP_SECONDS = 30  # A file cannot say that it is incomplete.


class Unanswered:
    def __init__(self, store: RunStore, reader: RunReader, group: GroupQuestions) -> None:
        self._outcomes = store.outcomes
        self._reader = reader
        self._group = group

    async def topics(self, since_us: int) -> ListUnansweredResponse:
        organisation = current_call().organisation
        caught_up = await self._outcomes.catch_up(organisation, _CATCH_UP_SECONDS)
        every = _by_question(await self._outcomes.misses(organisation, since_us))
        most_asked = every[:MOST_GROUPED]
        runs = await self._shown({miss.run_id for each in most_asked for miss in _telling(each)})
        asked = [each for each in most_asked if each[0].run_id in runs]
        questions = [_question(each, runs) for each in asked]

        topics = []
        request = GroupQuestionsRequest(texts=[each.question for each in questions])
        for group in (await self._group(request)).groups if questions else ():
            topic = Topic(
                name=questions[group.places[0]].question,
                demand=_demand([miss for place in group.places for miss in asked[place]]),
                questions=[questions[place] for place in sorted(group.places)],
            )
            topics.append(topic)
        topics.sort(key=lambda topic: _weight(topic.demand), reverse=True)
        return ListUnansweredResponse(
            topics=topics, left_out=len(every) - len(most_asked), catching_up=not caught_up
        )

    async def rated(self, since_us: int) -> ListRatedQuestionsResponse:
        organisation = current_call().organisation
        if not await self._outcomes.catch_up(organisation, _EXPORT_CATCH_UP_SECONDS):
            raise Unavailable("Runs from before the upgrade are still being counted. Try again.")
        run_ids = await self._outcomes.rated(organisation, since_us, MOST_RATED)
        runs = await self._shown(run_ids)
        rated = (_rated(runs[run_id]) for run_id in run_ids if run_id in runs)
        return ListRatedQuestionsResponse(questions=filter(None, rated))

    async def _shown(self, run_ids: Iterable[str]) -> dict[str, Run]:
        runs = await self._outcomes.runs(current_call().organisation, list(run_ids))
        for run in runs.values():  # None of this is shown, and it is most of what is checked.
            del run.thinking[:], run.iterations[:], run.stages[:], run.search.results[:]
            run.ClearField("plan")
            run.search.ClearField("agentic")
        # Or the export would leave out every answer, and not say so.
        await self._reader.show(list(runs.values()), must_know=True)
        return runs


def _by_question(misses: Iterable[Miss]) -> list[list[Miss]]:
    """The most asked first, and of each the latest run first."""
    found: dict[str, list[Miss]] = defaultdict(list)
    for miss in sorted(misses, key=lambda miss: miss.created_us, reverse=True):
        found[miss.question_key].append(miss)
    return sorted(found.values(), key=lambda each: (len(each), _askers(each)), reverse=True)


def _telling(misses: Sequence[Miss]) -> list[Miss]:
    """The latest, and then the latest that was rated badly."""
    return [misses[0], *[miss for miss in misses if miss.rated_badly][:1]]


def _question(misses: Sequence[Miss], runs: dict[str, Run]) -> UnansweredQuestion:
    latest, complained_of = runs[misses[0].run_id], runs.get(_telling(misses)[-1].run_id, Run())
    return UnansweredQuestion(
        question=question_of(latest),
        demand=_demand(misses),
        run_id=latest.search.run_id,
        filter=latest.filter,
        verdict=latest.answer.verdict,
        missing=latest.answer.missing,
        bad_ratings=sum(miss.rated_badly for miss in misses),
        comment=_comment(each for each in _ratings(complained_of) if each.rating <= BAD_RATING),
    )


def _askers(misses: Iterable[Miss]) -> int:
    return len({miss.user for miss in misses})


def _demand(misses: Sequence[Miss]) -> Demand:
    demand = Demand(times=len(misses), askers=_askers(misses))
    demand.last_asked_at.FromMicroseconds(max(miss.created_us for miss in misses))
    return demand


def _weight(demand: Demand) -> tuple[int, int, int]:
    return demand.times, demand.askers, demand.last_asked_at.ToMicroseconds()


def _rated(run: Run) -> RatedQuestion | None:
    ratings = _ratings(run)
    approved = any(each.rating >= GOOD_RATING for each in ratings)
    rejected = any(each.rating <= BAD_RATING for each in ratings)
    if approved == rejected or run.withheld or run.purged:
        return None
    run.answer.ClearField("sections")
    run.answer.ClearField("working")
    return RatedQuestion(
        question=question_of(run),
        run_id=run.search.run_id,
        filter=run.filter,
        approved=approved,
        comment=_comment(ratings),
        answer=run.answer,
    )


def _ratings(run: Run) -> list[Feedback]:
    given = [run.feedback, *(review.feedback for review in run.reviews)]
    return [each for each in given if each.rating]


def _comment(ratings: Iterable[Feedback]) -> str | None:
    return next((each.comment for each in ratings if each.comment), None)
