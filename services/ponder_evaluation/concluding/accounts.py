"""Chooses what to quote for an open question: an account, steps, or a list of documents."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ponder.conventions.scores import coverage
from ponder.models.reranker import Reranker
from ponder.text import heading_of, terms, words
from ponder.v1 import plan_pb2
from ponder.v1.evaluation_pb2 import Proof
from ponder.v1.evidence_pb2 import Finding
from ponder.v1.search_pb2 import Usage
from ponder_evaluation.case import Case, is_open, is_polar, names_in
from ponder_evaluation.concluding.sides import Sides
from ponder_evaluation.concluding.steps import steps_in
from ponder_evaluation.structure.entries import entry_asked_about
from ponder_evaluation.structure.units import Unit, joined_proofs, units_of

_MOST_SENTENCES = 12
_LEAST_SENTENCES = 5
_FACT_SENTENCES = 3
_PER_PASSAGE = 3
_PASSAGES = 6
_SCORED_SENTENCES = 32
_STEP_UNITS = 16
_INTRODUCED_UNITS = 6
# Once there are enough, a sentence this far behind the best one is padding.
_PADDING = 5.0
_NOISE = 12.0
# One fact needs no more than its best sentence, so another must be nearly as good.
_ASIDE = 3.0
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
        self._sides = Sides(self.case)
        self._said = [self._words_of(proof) for proof in quoted]
        if self.case.plan.listing:
            chosen = self._one_per_document()
        elif self.sub_query.intent == plan_pb2.INTENT_HOW_TO:
            unsaid = [u for units in self._units.values() for u in units if not self._is_said(u)]
            most = max(_INTRODUCED_UNITS, _STEP_UNITS // parts)
            chosen = steps_in(unsaid, self.sub_query.text, self.evidence, most)
        elif entry := self._entry():
            chosen = entry[:_MOST_SENTENCES]
        else:
            most = max(2, _MOST_SENTENCES // parts) if is_open(self.sub_query) else _FACT_SENTENCES
            chosen = await self._sentences(most, finding)
        return joined_proofs(chosen, self.sub_query.id)

    def _one_per_document(self) -> list[Unit]:
        best: dict[tuple[str, str], Unit] = {}
        for units in filter(None, self._units.values()):
            document = (units[0].passage.collection, units[0].passage.document_id)
            best.setdefault(document, max(units, key=lambda u: (self._covers(u), _stands_alone(u))))
        return list(best.values())

    def _entry(self) -> list[Unit]:
        """Of a setting or a flag, the reference says all that there is to say."""
        passages = (self.case.passages[key] for key in self.evidence)
        entries = (entry_asked_about(passage, self.sub_query.text) for passage in passages)
        return next(filter(None, entries), [])

    async def _sentences(self, most: int, finding: Finding) -> list[Unit]:
        """The best distinct sentences with what they lean on, in the order of their sources."""
        merits = await self._merits(finding)
        chosen: list[Unit] = []
        least = min(most, _LEAST_SENTENCES)
        top = max((merit for _, merit in merits), default=0)
        for unit, merit in sorted(merits, key=lambda pair: not _proves(pair[0], finding)):
            behind = _PADDING if len(chosen) >= least else _NOISE
            if not is_open(self.sub_query):
                behind = _ASIDE if chosen else math.inf
            if len(chosen) >= most or merit < top - behind:
                break
            siblings = sum(other.passage.id == unit.passage.id for other in chosen)
            crowded = siblings >= _PER_PASSAGE and len(self.evidence) > 2
            if not crowded and not self._is_said(unit):
                group = [u for u in self._in_context(unit) if not (u in chosen or self._is_said(u))]
                if len(chosen) + len(group) <= max(most, _MOST_SENTENCES) or not chosen:
                    chosen += group
                    self._said += [set(terms(other.text)) for other in group]
        # A thin account goes on from its best sentences, where their paragraphs do.
        for at, unit in enumerate(chosen):
            after = self._after(unit)
            if after and after not in chosen and len(chosen) < least and self._goes_on(after):
                chosen.insert(at + 1, after)
        return self._in_order(chosen)

    def _goes_on(self, unit: Unit) -> bool:
        fresh = not self._is_said(unit) and self._sides.allows(self.sub_query, unit)
        return fresh and _stands_alone(unit) and not unit.introduces

    def _in_order(self, chosen: list[Unit]) -> list[Unit]:
        """A fact leads with its best sentence. An account follows each of its documents."""
        if not is_open(self.sub_query):
            return chosen
        documents = list(dict.fromkeys(self.case.document_of(unit.passage.id) for unit in chosen))

        def place(unit: Unit) -> tuple[int, int]:
            document = self.case.document_of(unit.passage.id)
            return documents.index(document), unit.passage.start + unit.start

        return sorted(chosen, key=place)

    async def _merits(self, finding: Finding) -> list[tuple[Unit, float]]:
        candidates = [
            (unit, 3 * self.evidence[key] + self._fitness(unit) + (at == 0))
            for key in list(self.evidence)[:_PASSAGES]
            for at, unit in enumerate(self._units[key])
            if _stands_alone(unit) or _proves(unit, finding)
        ]
        candidates = self._sides.own(self.sub_query, candidates)
        if is_polar(self.sub_query.text):  # Only a sentence with its names can settle it.
            named = max((self._named(unit) for unit, _ in candidates), default=0)
            candidates = [pair for pair in candidates if self._named(pair[0]) == named]
        candidates.sort(key=lambda pair: (not _proves(pair[0], finding), -pair[1]))
        candidates = candidates[:_SCORED_SENTENCES]
        pairs = [(self.sub_query.text, _with_heading(unit)) for unit, _ in candidates]
        relevance = await self.reranker.score(pairs, self.usage)
        merits = [(u, merit + r) for (u, merit), r in zip(candidates, relevance, strict=True)]
        return sorted(merits, key=lambda pair: -pair[1])

    def _fitness(self, unit: Unit) -> float:
        """On the scale of the cross-encoder's logits, what it does not look for."""
        advises = _WANTS_ADVICE.search(self.sub_query.text) and _ADVISES.search(unit.text)
        rambles = len(_FILLER.findall(unit.text))
        adrift = _LEANS_BACK.match(unit.text) and not self._follows_on(unit)
        fragment = bool(unit.is_item or _POINTS_BACK.search(unit.text)) + 2 * bool(adrift)
        bonus = 3 * (bool(advises) + self._sides.all_in(unit.passage.text))
        return 3 * self._covers(unit) + bonus - 2 * fragment - 0.7 * rambles

    def _in_context(self, unit: Unit) -> list[Unit]:
        """With the sentence that it leans on, and what it introduces or what spells it out."""
        units = self._units[unit.passage.id]
        first = last = units.index(unit)
        if _LEANS_BACK.match(unit.text) and self._follows_on(unit):
            first -= 1
        after = self._after(unit)
        if after and _GOES_ON.match(after.text) and not after.introduces:
            last += 1
        elif unit.introduces:
            for following in units[last + 1 :][:_INTRODUCED_UNITS]:
                continued = units[last] is not unit and units[last].runs_into(following)
                if not (following.is_code or following.is_item or continued):
                    break
                last += 1
            if units[last] is unit:
                return []  # It promises something that is not here.
        return units[first : last + 1]

    def _follows_on(self, unit: Unit) -> bool:
        """Whether it has a sentence before it in its paragraph."""
        return any(other.runs_into(unit) for other in self._units[unit.passage.id])

    def _after(self, unit: Unit) -> Unit | None:
        """The next sentence of its paragraph."""
        return next(
            (other for other in self._units[unit.passage.id] if unit.runs_into(other)), None
        )

    def _covers(self, unit: Unit) -> float:
        return coverage(terms(self.sub_query.text), terms(unit.text), self.case.rarity)

    def _named(self, unit: Unit) -> float:
        said = terms(f"{unit.passage.title} {_with_heading(unit)}")
        return coverage(terms(names_in(self.sub_query.text)), said, self.case.rarity)

    def _is_said(self, unit: Unit) -> bool:
        own = set(terms(unit.text))
        return any(len(own & said) > 0.75 * len(own) for said in self._said)

    def _words_of(self, proof: Proof) -> set[str]:
        return set(terms(self.case.passages[proof.passage_id].text[proof.start : proof.end]))


def _proves(unit: Unit, finding: Finding) -> bool:
    inside = finding.answer.end > 0 and unit.start <= finding.answer.start < unit.end
    return inside and unit.passage.id == finding.passage_ids[0]


def _stands_alone(unit: Unit) -> bool:
    shown = re.sub(r"\]\([^)]*\)", "", unit.text)  # A link's address is not read out.
    statement = not unit.is_code and not shown.endswith("?")
    return statement and len(terms(shown)) >= 3 and 6 <= len(words(shown)) <= 70


def _with_heading(unit: Unit) -> str:
    heading = heading_of(unit.passage.title, unit.passage.section).rpartition(" > ")[2]
    return f"{heading}: {unit.text}" if heading else unit.text
