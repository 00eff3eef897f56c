"""Chooses what to quote for an open question: an account, steps, or a list of documents."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from ponder.conventions.scores import coverage
from ponder.models.reranker import Reranker
from ponder.text import heading_of, terms, words
from ponder.v1 import plan_pb2
from ponder.v1.documents_pb2 import SOURCE_TYPE_TRANSCRIPT
from ponder.v1.evaluation_pb2 import Proof
from ponder.v1.evidence_pb2 import Finding
from ponder.v1.search_pb2 import Usage
from ponder_evaluation.case import Case, is_open
from ponder_evaluation.concluding.quoting import Unit, units_of

_MOST_SENTENCES = 12
_LEAST_SENTENCES = 5
_FACT_SENTENCES = 3
_PER_PASSAGE = 3
_PASSAGES = 6
_SCORED_SENTENCES = 32
_STEP_UNITS = 16
_INTRODUCED_UNITS = 6
_OPENING_CHARACTERS = 800
# Once there are enough, a sentence this far behind the best one is padding.
_PADDING = 5.0
_NOISE = 12.0
_LEANS_BACK = re.compile(
    r"\W*(?:this|that|these|those|it|they|he|she|however|instead|otherwise|then|therefore|thus"
    r"|such|for example|for instance|in (?:this|that|other)|but|because|which)\b",
    re.I,
)
_POINTS_BACK = re.compile(r"\b(?:these|the (?:above|former|latter|other)|it is)\b")
_GOES_ON = re.compile(r"(?:This|That|It)(?:'s| is| means| allows| lets| makes)\b")
_WANTS_ADVICE = re.compile(r"\b(?:practices?|when to|should|pitfalls?|tips?|advice)\b", re.I)
_ADVISES = re.compile(r"\b(?:should|recommend\w*|must|avoid|never|always|make sure|if you)\b", re.I)
_FILLER = re.compile(r"\b(?:yeah|um|uh|like,|you know|I mean|basically)|…", re.I)


@dataclass
class Account:
    case: Case
    sub_query: plan_pb2.SubQuery
    evidence: Mapping[str, float]  # Scores by passage id, the best first.
    reranker: Reranker
    usage: Usage

    async def proofs(self, finding: Finding, parts: int, quoted: Sequence[Proof]) -> list[Proof]:
        """`parts` is how many accounts share the answer, and `quoted` what the others have said."""
        self._units = {key: units_of(self.case.passages[key]) for key in self.evidence}
        self._said = [self._words_of(proof) for proof in quoted]
        if self.case.plan.listing:
            chosen = self._one_per_document()
        elif self.sub_query.intent == plan_pb2.INTENT_HOW_TO:
            chosen = self._steps(max(_INTRODUCED_UNITS, _STEP_UNITS // parts))
        else:
            most = max(2, _MOST_SENTENCES // parts) if is_open(self.sub_query) else _FACT_SENTENCES
            chosen = await self._sentences(most, finding)
        return list(self._joined(chosen))

    def _one_per_document(self) -> list[Unit]:
        best: dict[tuple[str, str], Unit] = {}
        for units in filter(None, self._units.values()):
            document = (units[0].passage.collection, units[0].passage.document_id)
            best.setdefault(document, max(units, key=lambda u: (self._covers(u), _stands_alone(u))))
        return list(best.values())

    def _steps(self, most: int) -> list[Unit]:
        """The best section as it is written, and the next best too if that one is short."""
        sections: dict[tuple[str, ...], list[Unit]] = {}
        for key, units in self._units.items():
            passage = self.case.passages[key]
            place = (passage.collection, passage.document_id, passage.section)
            sections.setdefault(place, []).extend(u for u in units if not self._is_said(u))
        chosen: list[Unit] = []
        # Of sections that are about as good, one that shows how beats one that only talks of it.
        ranked = sorted(filter(None, sections.values()), key=self._worth_as_steps, reverse=True)
        for units in ranked[:2]:
            units.sort(key=lambda unit: unit.passage.start + unit.start)
            if chosen and (len(chosen) > most // 2 or len(chosen) + len(units) > most):
                break
            # A long section is entered where it comes to the point.
            best = next(iter(self.evidence))
            entry = next((at for at, unit in enumerate(units) if unit.passage.id == best), 0)
            first = max(0, min(entry, len(units) - most))
            last = first + most
            while last < len(units) and (units[last].is_item or units[last].is_code):
                last += 1  # A list of steps is never cut off.
            chosen += units[first:last]
            while chosen[1:] and _introduces(chosen[-1]):
                chosen.pop()
        return chosen

    def _worth_as_steps(self, units: list[Unit]) -> float:
        score = min(max(self.evidence[unit.passage.id] for unit in units), 0.999)
        passage = units[0].passage
        shows = any(unit.is_code for unit in units) or any(u.text[0].isdigit() for u in units)
        # A page that is about just this begins with the usual way, and goes on to special cases.
        on_page = set(terms(passage.title)) <= set(terms(self.sub_query.text))
        usual = bool(passage.title) and on_page and passage.start < _OPENING_CHARACTERS
        return math.log(score / (1 - score)) + shows + 2 * usual

    async def _sentences(self, most: int, finding: Finding) -> list[Unit]:
        """The best distinct sentences with what they lean on, in the order of their sources."""
        merits = await self._merits(finding)
        chosen: list[Unit] = []
        top = max((merit for _, merit in merits), default=0)
        for unit, merit in merits:
            behind = _PADDING if len(chosen) >= min(most, _LEAST_SENTENCES) else _NOISE
            if len(chosen) >= most or merit < top - behind:
                break
            siblings = sum(other.passage.id == unit.passage.id for other in chosen)
            crowded = siblings >= _PER_PASSAGE and len(self.evidence) > 2
            if not crowded and not self._is_said(unit):
                group = [u for u in self._in_context(unit) if u not in chosen]
                if len(chosen) + len(group) <= max(most, _MOST_SENTENCES) or not chosen:
                    chosen += group
                    self._said += [set(terms(other.text)) for other in group]
        # A thin account goes on from its best sentences, where their paragraphs do.
        for unit in chosen:
            following = self._after(unit)
            if len(chosen) < min(most, _LEAST_SENTENCES) and following and following not in chosen:
                chosen += (
                    [following] if _stands_alone(following) and not _introduces(following) else []
                )
        order = list(dict.fromkeys(unit.passage.id for unit in chosen))
        return sorted(chosen, key=lambda unit: (order.index(unit.passage.id), unit.start))

    async def _merits(self, finding: Finding) -> list[tuple[Unit, float]]:
        def proves(unit: Unit) -> bool:
            answer = finding.answer
            inside = answer.end > 0 and unit.start <= answer.start < unit.end
            return inside and unit.passage.id == finding.passage_ids[0]

        candidates = [
            (unit, 3 * self.evidence[key] + self._fitness(unit) + (at == 0) + 9 * proves(unit))
            for key in list(self.evidence)[:_PASSAGES]
            for at, unit in enumerate(self._units[key])
            if _stands_alone(unit) or proves(unit)
        ]
        candidates = sorted(candidates, key=lambda pair: -pair[1])[:_SCORED_SENTENCES]
        pairs = [(self.sub_query.text, _with_heading(unit)) for unit, _ in candidates]
        relevance = await self.reranker.score(pairs, self.usage)
        merits = [(u, merit + r) for (u, merit), r in zip(candidates, relevance, strict=True)]
        return sorted(merits, key=lambda pair: -pair[1])

    def _fitness(self, unit: Unit) -> float:
        """On the scale of the cross-encoder's logits, what it does not look for."""
        advises = _WANTS_ADVICE.search(self.sub_query.text) and _ADVISES.search(unit.text)
        rambles = len(_FILLER.findall(unit.text))
        fragment = unit.is_item or bool(_POINTS_BACK.search(unit.text))
        return 3 * self._covers(unit) + 3 * bool(advises) - 2 * fragment - 0.7 * rambles

    def _in_context(self, unit: Unit) -> list[Unit]:
        """With the sentence that it leans on, and what it introduces or what spells it out."""
        units = self._units[unit.passage.id]
        first = last = units.index(unit)
        if first and _LEANS_BACK.match(unit.text) and units[first - 1].runs_into(unit):
            first -= 1
        if (after := self._after(unit)) and _GOES_ON.match(after.text) and not _introduces(after):
            last += 1
        elif _introduces(unit):
            for following in units[last + 1 :][:_INTRODUCED_UNITS]:
                continued = units[last] is not unit and units[last].runs_into(following)
                if not (following.is_code or following.is_item or continued):
                    break
                last += 1
            if units[last] is unit:
                return []  # It promises something that is not here.
        return units[first : last + 1]

    def _after(self, unit: Unit) -> Unit | None:
        """The next sentence of its paragraph."""
        return next(
            (other for other in self._units[unit.passage.id] if unit.runs_into(other)), None
        )

    def _joined(self, units: Iterable[Unit]) -> Iterable[Proof]:
        """Sentences that follow one another are quoted as one."""
        joined: list[Unit] = []
        for unit in units:
            if joined and joined[-1].runs_into(unit):
                joined[-1] = Unit(unit.passage, joined[-1].start, unit.end)
            else:
                joined.append(unit)
        return (
            Proof(sub_query_id=self.sub_query.id, passage_id=u.passage.id, start=u.start, end=u.end)
            for u in joined
        )

    def _covers(self, unit: Unit) -> float:
        return coverage(terms(self.sub_query.text), terms(unit.text), self.case.rarity)

    def _is_said(self, unit: Unit) -> bool:
        own = set(terms(unit.text))
        return any(len(own & said) > 0.75 * len(own) for said in self._said)

    def _words_of(self, proof: Proof) -> set[str]:
        return set(terms(self.case.passages[proof.passage_id].text[proof.start : proof.end]))


def _stands_alone(unit: Unit) -> bool:
    shown = re.sub(r"\]\([^)]*\)", "", unit.text)  # A link's address is not read out.
    statement = not unit.is_code and not shown.endswith("?")
    return statement and len(terms(shown)) >= 3 and 6 <= len(words(shown)) <= 70


def _introduces(unit: Unit) -> bool:
    return unit.text.endswith((":", "...")) and unit.passage.source_type != SOURCE_TYPE_TRANSCRIPT


def _with_heading(unit: Unit) -> str:
    heading = heading_of(unit.passage.title, unit.passage.section).rpartition(" > ")[2]
    return f"{heading}: {unit.text}" if heading else unit.text
