"""Has the models read, the quickest first, and the slowest only what is still in doubt."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ponder.conventions.scores import SURE
from ponder.conventions.steps import ACCOUNTS
from ponder.models.generative import GenerativeReader
from ponder.models.reader import Phrase, Reader
from ponder.models.reranker import Reranker
from ponder.v1 import evidence_pb2 as pb
from ponder.v1.plan_pb2 import ANSWER_TYPE_YES_NO
from ponder.v1.search_pb2 import Usage
from ponder_evaluation.candidates import Candidate, candidates_for
from ponder_evaluation.evidence import Evidence
from ponder_evaluation.scoring import Scores

# For each step in a round, and in all. These bound the work, and decide nothing.
_EXTRACTED, _GENERATED, _MOST_GENERATED = 2, 2, 4
_HOPELESS, _PLAUSIBLE = 0.05, 0.25
_OUTCLASSED = 0.2  # As a share of the best one's chance.
_LIKELY_ENOUGH = 0.7  # For a link in a chain, whose next step will show if it was wrong.


@dataclass(frozen=True)
class Question:
    """One for the generative reader, on several passages together."""

    question: str
    text: str
    polar: bool = False
    may_refuse: bool = False


@dataclass(frozen=True)
class Readers:
    reranker: Reranker
    extractive: Reader
    generative: GenerativeReader

    async def score(self, evidence: Evidence, usage: Usage) -> None:
        steps = [step for key in evidence.matches if not (step := evidence.sub_queries[key]).clue]
        found = [each for step in steps for each in candidates_for(evidence, step)]
        unscored = [each for each in found if not each.reading.HasField("relevance")]
        pairs = [(each.match.wording, each.unit.text) for each in unscored]
        for each, relevance in zip(unscored, await self.reranker.score(pairs, usage), strict=True):
            each.reading.relevance = relevance

    async def extract(self, scores: Scores, usage: Usage) -> None:
        wanted = [
            each
            for own in scores.candidates.values()
            for each in _to_extract(own, scores.evidence)
            if _takes_phrase(each) and not each.reading.extracted
        ]
        for each, found in zip(
            wanted, await self.extractive.read(_pairs(wanted), usage), strict=True
        ):
            each.reading.extracted.extend(map(_stored, found))

    async def generate(self, scores: Scores, step_ids: Sequence[str], usage: Usage) -> None:
        wanted = [each for key in step_ids for each in _in_doubt(scores, key)]
        polar = [each for each in wanted if each.step.wants == ANSWER_TYPE_YES_NO]
        facts = [each for each in wanted if _is_worth_wording(each, scores.evidence)]
        accounts = [each for each in wanted if each not in polar and each not in facts]
        decided, read, weighed = await asyncio.gather(
            self.generative.decide(_pairs(polar), usage),
            self.generative.read(_pairs(facts), usage),
            self.generative.weigh(_pairs(accounts), usage),
        )
        said = [*decided, *(found[0] for found in read), *weighed]
        for each, phrase in zip([*polar, *facts, *accounts], said, strict=True):
            each.reading.generated.CopyFrom(_stored(phrase))

    async def put_together(
        self, evidence: Evidence, questions: Sequence[Question], usage: Usage
    ) -> None:
        async def ask(asked: Question) -> None:
            pair, reading = (
                (asked.question, asked.text),
                evidence.reading(asked.question, asked.text),
            )
            if reading.HasField("generated"):
                return
            if asked.may_refuse:
                [[said]] = await self.generative.read([pair], usage)
            else:
                read = self.generative.decide if asked.polar else self.generative.deduce
                [said] = await read([pair], usage)
            reading.generated.CopyFrom(_stored(said))

        await asyncio.gather(*map(ask, questions))


def _to_extract(own: Sequence[Candidate], evidence: Evidence) -> list[Candidate]:
    """Where the likeliest have failed, the cross-encoder's own choice gets a turn."""
    chosen = _likeliest(own, _EXTRACTED, lambda each: each.prior)
    if own and evidence.was_refined(own[0].step):
        others = [each for each in own if each not in chosen and not each.is_read]
        chosen += sorted(others, key=lambda each: -each.reading.relevance)[:_EXTRACTED]
    return chosen


def _in_doubt(scores: Scores, step_id: str) -> list[Candidate]:
    own = scores.candidates.get(step_id)
    if not own:
        return []
    linked = scores.evidence.needs_phrase(own[0].step)
    if max(each.extracted_chance for each in own) >= (_LIKELY_ENOUGH if linked else SURE):
        return []
    most = _GENERATED if linked else _MOST_GENERATED
    room = min(_GENERATED, most - sum(each.is_read for each in own))
    unread = [each for each in own if not each.is_read]
    return _likeliest(unread, max(0, room), lambda each: max(each.prior, each.extracted_chance))


def _likeliest(
    candidates: Sequence[Candidate], count: int, chance: Callable[[Candidate], float]
) -> list[Candidate]:
    ranked = sorted(candidates, key=chance, reverse=True)[:count]
    least = max([_HOPELESS, *(_OUTCLASSED * chance(each) for each in ranked)])
    return [each for each in ranked if chance(each) >= least]


def _takes_phrase(candidate: Candidate) -> bool:
    return candidate.step.wants not in (ANSWER_TYPE_YES_NO, *ACCOUNTS)


def _is_worth_wording(candidate: Candidate, evidence: Evidence) -> bool:
    """Writing a phrase takes as long as reading, and one that only it sees is never in bold."""
    wanted = evidence.needs_phrase(candidate.step) or candidate.extracted_chance >= _PLAUSIBLE
    return wanted and _takes_phrase(candidate)


def _pairs(candidates: Sequence[Candidate]) -> list[tuple[str, str]]:
    return [(each.question, each.unit.text) for each in candidates]


def _stored(phrase: Phrase) -> pb.Phrase:
    return pb.Phrase(**phrase._asdict())
