"""Has the models read, the quickest first, and the slowest only what is still in doubt."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ponder.conventions.steps import ACCOUNTS
from ponder.models.generative import GenerativeReader
from ponder.models.reader import Phrase, Reader
from ponder.models.reranker import Reranker
from ponder.v1 import evidence_pb2 as pb
from ponder.v1.plan_pb2 import ANSWER_TYPE_YES_NO
from ponder.v1.search_pb2 import Usage
from ponder_evaluation.candidates import Candidate, candidates_for, needs_readers
from ponder_evaluation.digest.weighing import Weighing
from ponder_evaluation.evidence import Evidence
from ponder_evaluation.scoring import Scores

# For each step in a round, and in all. These bound the work, and decide nothing.
_EXTRACTED, _GENERATED, _MOST_GENERATED, _OTHER_DATES = 2, 2, 6, 3
_NEAR = 6.0  # In the cross-encoder's logits.
_HOPELESS, _PLAUSIBLE, _PROMISING = 0.02, 0.35, 0.5
_OUTCLASSED = 0.2  # As a share of the best one's chance.
_LIKELY_ENOUGH = 0.7  # To be worth a phrase or, for a link in a chain, to need no more reading.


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
        steps = filter(needs_readers, evidence.searched)
        found = [each for step in steps for each in candidates_for(evidence, step)]
        unscored = [each for each in found if not each.scoring.HasField("relevance")]
        pairs = [(each.match.wording, each.unit.text) for each in unscored]
        for each, relevance in zip(unscored, await self.reranker.score(pairs, usage), strict=True):
            each.scoring.relevance = relevance

    async def extract(self, scores: Scores, usage: Usage) -> bool:
        """Whether it read anything, which leaves the scores out of date."""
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
        return bool(wanted)

    async def generate(self, scores: Scores, step_ids: Sequence[str], usage: Usage) -> bool:
        """The same. It makes two calls a step, which two cores make at once."""
        polar, links, to_weigh, to_check = (list[Candidate]() for _ in range(4))
        for wanted in filter(None, (_in_doubt(scores, key) for key in step_ids)):
            first = wanted[0]
            if first.step.wants == ANSWER_TYPE_YES_NO:
                polar += wanted
            elif scores.evidence.needs_phrase(first.step) and _takes_phrase(first):
                links += wanted
            elif first.extracted_chance >= _PROMISING:
                to_weigh.append(first)
                to_check.append(first)
            else:
                to_weigh += wanted
        await asyncio.gather(
            self._decide(polar, usage),
            self._word(links, usage),
            self._weigh(to_weigh, usage),
            self._check(to_check, usage),
        )
        return bool(polar or links or to_weigh)

    async def confirm(self, scores: Scores, step_ids: Sequence[str], usage: Usage) -> bool:
        """Checks the phrase of a unit that likely answers. If that fails, it asks for another.

        A link whose phrase is doubted is weighed before it is given up. False once there is
        nothing left to do.
        """
        best = [own[0] for key in step_ids if (own := scores.candidates.get(key))]
        doubted = (each for each in best if each.generated and each.phrase_chance < _PROMISING)
        to_weigh = [each for each in doubted if _takes_phrase(each) and not each.is_weighed]
        likely = [each for each in best if each.is_weighed and each.chance >= _LIKELY_ENOUGH]
        to_check, to_word = list[Candidate](), list[Candidate]()
        for each in filter(_takes_phrase, likely):
            if each.check is None and each.phrase_chance >= _PLAUSIBLE:
                to_check.append(each)
            elif each.step.wants and not each.is_worded and each.phrase_chance < _PROMISING:
                to_word.append(each)
        others = [c for key in step_ids for c in _of_other_dates(scores.candidates.get(key, []))]
        polar = [each for each in others if each.step.wants == ANSWER_TYPE_YES_NO]
        to_weigh += [each for each in others if each not in polar]
        await asyncio.gather(
            self._decide(polar, usage),
            self._weigh(to_weigh, usage),
            self._check(to_check, usage),
            self._word(to_word, usage),
        )
        return bool(polar or to_weigh or to_check or to_word)

    async def sift(self, weighing: Weighing, usage: Usage) -> None:
        """Scores sentences, and tells decisions and tasks from what is only worded like them."""
        unscored = {r: e for r, e in weighing.scorings.items() if not e.HasField("relevance")}
        pairs = [(reading.question, remark.in_place) for remark, reading in unscored.items()]
        for reading, logit in zip(
            unscored.values(), await self.reranker.score(pairs, usage), strict=True
        ):
            reading.relevance = logit
        unread = {r: each for r, each in weighing.readings.items() if not each.HasField("vouched")}
        pairs = [(reading.question, remark.told) for remark, reading in unread.items()]
        margins = await self.generative.affirm(pairs, usage)
        for reading, margin in zip(unread.values(), margins, strict=True):
            reading.vouched = margin

    async def _check(self, wanted: Sequence[Candidate], usage: Usage) -> None:
        answers = [(each.match.question, each.unit.text, each.phrase) for each in wanted]
        for each, margin in zip(wanted, await self.generative.check(answers, usage), strict=True):
            each.reading.checked[each.phrase] = margin

    async def _weigh(self, wanted: Sequence[Candidate], usage: Usage) -> None:
        pairs = [(each.match.question, each.unit.text) for each in wanted]
        for each, margin in zip(wanted, await self.generative.vouch(pairs, usage), strict=True):
            each.reading.vouched = margin

    async def _word(self, wanted: Sequence[Candidate], usage: Usage) -> None:
        read = await self.generative.read(_pairs(wanted), usage)
        for each, [phrase] in zip(wanted, read, strict=True):
            each.reading.generated.CopyFrom(_stored(phrase))

    async def _decide(self, wanted: Sequence[Candidate], usage: Usage) -> None:
        decided = await self.generative.decide(_pairs(wanted), usage)
        for each, phrase in zip(wanted, decided, strict=True):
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
        chosen += sorted(others, key=lambda each: -each.relevance)[:_EXTRACTED]
    return chosen


def _in_doubt(scores: Scores, step_id: str) -> list[Candidate]:
    own = scores.candidates.get(step_id)
    if not own:
        return []
    linked = scores.evidence.needs_phrase(own[0].step)
    if linked and max(each.extracted_chance for each in own) >= _LIKELY_ENOUGH:
        return []
    most = _GENERATED if linked else _MOST_GENERATED
    # In talk, the cross-encoder's first choices are less often right.
    room = min(
        _GENERATED * (1 + scores.evidence.of_meetings), most - sum(each.is_read for each in own)
    )
    unread = [each for each in own if not each.is_read]
    return _likeliest(unread, max(0, room), lambda each: max(each.prior, each.extracted_chance))


def _of_other_dates(own: Sequence[Candidate]) -> list[Candidate]:
    """What was said later may overturn the best, and what was said earlier is shown beside it."""
    if not (own and own[0].date):
        return []
    best = own[0]
    unread = [c for c in own if c.date and not c.is_read and c.relevance >= best.relevance - _NEAR]
    read = [each for each in own if each.is_read and each.date != best.date]
    answered = max([best.date, *(each.date for each in read if each.chance >= _PLAUSIBLE)])
    later = [c for c in unread if c.date > answered and c.prior >= _OUTCLASSED * best.prior]
    earlier = [each for each in unread if each.date < best.date and best.chance >= _LIKELY_ENOUGH]
    if len(read) >= _OTHER_DATES:
        return []
    return sorted(later, key=lambda each: (each.date, each.prior))[-1:] + earlier[: not read]


def _likeliest(
    candidates: Sequence[Candidate], count: int, chance: Callable[[Candidate], float]
) -> list[Candidate]:
    ranked = sorted(candidates, key=chance, reverse=True)[:count]
    least = max([_HOPELESS, *(_OUTCLASSED * chance(each) for each in ranked)])
    return [each for each in ranked if chance(each) >= least]


def _takes_phrase(candidate: Candidate) -> bool:
    return candidate.step.wants not in (ANSWER_TYPE_YES_NO, *ACCOUNTS)


def _pairs(candidates: Sequence[Candidate]) -> list[tuple[str, str]]:
    return [(each.question, each.unit.text) for each in candidates]


def _stored(phrase: Phrase) -> pb.Phrase:
    return pb.Phrase(**phrase._asdict())
