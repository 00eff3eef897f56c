"""The units that might answer a step, each with what the models have made of it so far."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from ponder.conventions.speakers import is_called
from ponder.conventions.steps import is_digest
from ponder.text import terms
from ponder.v1.evidence_pb2 import Reading
from ponder.v1.plan_pb2 import ANSWER_TYPE_NAME, ANSWER_TYPE_SPEAKER, ANSWER_TYPE_YES_NO, SubQuery
from ponder_evaluation.compute import is_date
from ponder_evaluation.cues import OUTCOMES, TENTATIVE, cues_in
from ponder_evaluation.evidence import Evidence, Match
from ponder_evaluation.quotes.phrases import agreement, as_written, is_news
from ponder_evaluation.quotes.units import Unit

# What is scored for a step, and half as much again once it has been refined.
# These bound the work, and decide nothing.
_PASSAGES, _UNITS = 6, 12
_SOON_AFTER = 6  # Sentences.
_OUT_OF_REACH = 9.0  # In the reranker's logits, behind the most promising passage.


@dataclass(eq=False)
class Candidate:
    step: SubQuery
    unit: Unit
    match: Match
    question: str
    reading: Reading
    scoring: Reading  # For the words that found it, which only the cross-encoder sees.
    # The chances that it answers, before and after it is read, and that its phrases are right.
    prior: float = 0.0
    chance: float = 0.0
    extracted_chance: float = 0.0
    phrase_chance: float = 0.0

    @property
    def relevance(self) -> float:
        return self.scoring.relevance

    @property
    def date(self) -> str:
        return self.unit.section.passages[0].date

    @property
    def is_worded(self) -> bool:
        return self.reading.HasField("generated")

    @property
    def is_weighed(self) -> bool:
        return self.reading.HasField("vouched")

    @property
    def is_read(self) -> bool:
        return self.is_worded or self.is_weighed

    @property
    def margin(self) -> float:
        """The generative reader's log-odds that it answers, by the better of its two ways."""
        return self.reading.vouched if self.is_weighed else self.reading.generated.margin

    @property
    def extracted(self) -> str:
        return self._best_extracted[0]

    @property
    def extracted_margin(self) -> float:
        return self._best_extracted[1]

    @cached_property
    def generated(self) -> str:
        said = self.reading.generated.text
        return said if self.step.wants == ANSWER_TYPE_YES_NO else self._grounded(said)

    @property
    def phrase(self) -> str:
        """The generative reader's if the text bears it out, unless the other checks better."""
        checked = self.reading.checked
        if self.generated in checked and self.extracted in checked:
            return max(self.generated, self.extracted, key=checked.__getitem__)
        return self.generated or self.extracted or self._likeliest_speaker

    @property
    def check(self) -> float | None:
        return self.reading.checked.get(self.phrase)

    @property
    def agreement(self) -> float:
        return agreement(self.generated, self.extracted)

    @property
    def core(self) -> int:
        """The place of the block that has its phrase or, failing that, most of the question."""
        section, asked = self.unit.section, set(terms(self.question))

        def bearing(place: int) -> tuple[bool, int]:
            speaker, words = section.blocks[place].speaker, section.aloud[place]
            has_phrase = bool(self.phrase) and self.phrase in f"{speaker} {words}"
            return has_phrase, len(asked.intersection(terms(words)))

        return max(self.unit.places, key=bearing)

    @property
    def is_tentative(self) -> bool:
        """Whether its phrase was only suggested, or something else was agreed just after."""
        if self.step.wants == ANSWER_TYPE_SPEAKER or not any(b.is_speech for b in self.unit.blocks):
            return False
        section, core = self.unit.section, self.core
        if not section.blocks[core].is_speech:
            return False
        own, *after = (section.text[b.start : b.end] for b in section.blocks[core:][:_SOON_AFTER])
        overturned = any(OUTCOMES.intersection(cues_in(s)) and self.phrase not in s for s in after)
        if core and section.blocks[core].goes_on:  # Captions end a sentence at any pause.
            own = section.text[section.blocks[core - 1].start : section.blocks[core].end]
        return overturned or not TENTATIVE.isdisjoint(cues_in(own))

    @cached_property
    def _best_extracted(self) -> tuple[str, float]:
        found = ((self._grounded(span.text), span.margin) for span in self.reading.extracted)
        return next((pair for pair in found if pair[0]), ("", 0.0))

    @cached_property
    def _likeliest_speaker(self) -> str:
        """For "who proposed it": whoever says most of the question's words."""
        if self.step.wants != ANSWER_TYPE_SPEAKER:
            return ""
        text, asked = self.unit.section.text, set(terms(self.question))
        said: dict[str, set[str]] = defaultdict(set)
        for block in self.unit.blocks:
            said[block.speaker].update(asked.intersection(terms(text[block.start : block.end])))
        return max(said, key=lambda speaker: len(said[speaker]))

    def _grounded(self, phrase: str) -> str:
        label, _, said = phrase.partition(":")
        named = [speaker for speaker in self.unit.speakers if is_called(speaker, label)]
        if len(named) == 1 and self.step.wants == ANSWER_TYPE_SPEAKER:
            return named[0]
        phrase = said if named and said else phrase  # A reader may take a turn's label with it.
        written = as_written(phrase, self.unit.told) or as_written(phrase, self.unit.heading)
        # A reader will give a date for "where", if that is all that the text has.
        mistyped = self.step.wants == ANSWER_TYPE_NAME and is_date(written)
        mistyped |= self.step.wants == ANSWER_TYPE_SPEAKER and not written[:1].isupper()
        return written if is_news(written, self.question) and not mistyped else ""


def needs_readers(step: SubQuery) -> bool:
    return not (step.clue or is_digest(step))


def candidates_for(evidence: Evidence, step: SubQuery) -> list[Candidate]:
    matches = [match for match in evidence.matches[step.id] if not match.foreign]
    effort = (1.5 if evidence.was_refined(step) else 1) + evidence.of_meetings
    found: dict[str, Candidate] = {}
    for match in matches[: round(effort * _PASSAGES)]:
        if match.promise < matches[0].promise - _OUT_OF_REACH or len(found) >= effort * _UNITS:
            break
        question, wording = (f"{text.rstrip('?')}?" for text in (match.question, match.wording))
        for unit in (units := evidence.units_of(match.passage_id)):
            if not _may_answer(unit, step):
                continue
            reading, scoring = (evidence.reading(text, unit.text) for text in (question, wording))
            if match.reranked and len(units) == len(unit.passage_ids) == 1:
                scoring.relevance = match.relevance  # The search has scored the same words.
            found.setdefault(unit.text, Candidate(step, unit, match, question, reading, scoring))
    return list(found.values())


def _may_answer(unit: Unit, step: SubQuery) -> bool:
    """A question that someone put is no answer, except to who put it."""
    if wanted := step.speakers.values:
        return any(is_called(speaker, name) for speaker in unit.speakers for name in wanted)
    if step.attributed_to and unit.terms.isdisjoint(terms(step.attributed_to)):
        return False
    return bool(unit.told) or step.wants == ANSWER_TYPE_SPEAKER
