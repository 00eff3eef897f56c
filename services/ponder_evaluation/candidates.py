"""The units that might answer a step, each with what the models have made of it so far."""

from dataclasses import dataclass
from functools import cached_property

from ponder.v1.evidence_pb2 import Reading
from ponder.v1.plan_pb2 import ANSWER_TYPE_NAME, ANSWER_TYPE_YES_NO, SubQuery
from ponder_evaluation.compute import is_date
from ponder_evaluation.evidence import Evidence, Match
from ponder_evaluation.quotes.phrases import agreement, as_written, is_news
from ponder_evaluation.quotes.units import Unit

# What is scored for a step, and half as much again once it has been refined.
# These bound the work, and decide nothing.
_PASSAGES, _UNITS = 6, 12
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
        return self.generated or self.extracted

    @property
    def check(self) -> float | None:
        return self.reading.checked.get(self.phrase)

    @property
    def agreement(self) -> float:
        return agreement(self.generated, self.extracted)

    @cached_property
    def _best_extracted(self) -> tuple[str, float]:
        found = ((self._grounded(span.text), span.margin) for span in self.reading.extracted)
        return next((pair for pair in found if pair[0]), ("", 0.0))

    def _grounded(self, phrase: str) -> str:
        written = as_written(phrase, self.unit.body) or as_written(phrase, self.unit.heading)
        # A reader will give a date for "where", if that is all that the text has.
        mistyped = self.step.wants == ANSWER_TYPE_NAME and is_date(written)
        return written if is_news(written, self.question) and not mistyped else ""


def candidates_for(evidence: Evidence, step: SubQuery) -> list[Candidate]:
    matches = [match for match in evidence.matches[step.id] if not match.foreign]
    effort = 1.5 if evidence.was_refined(step) else 1
    found: dict[str, Candidate] = {}
    for match in matches[: round(effort * _PASSAGES)]:
        if match.promise < matches[0].promise - _OUT_OF_REACH or len(found) >= effort * _UNITS:
            break
        question, wording = (f"{text.rstrip('?')}?" for text in (match.question, match.wording))
        for unit in (units := evidence.units_of(match.passage_id)):
            reading, scoring = (evidence.reading(text, unit.text) for text in (question, wording))
            if match.reranked and len(units) == len(unit.passage_ids) == 1:
                scoring.relevance = match.relevance  # The search has scored the same words.
            found.setdefault(unit.text, Candidate(step, unit, match, question, reading, scoring))
    return list(found.values())
