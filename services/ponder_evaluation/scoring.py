"""Turns what has been read so far into probabilities. It calls no model, so a fit can replay it."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial

from ponder.conventions.meetings import is_of_meeting
from ponder.conventions.scores import LIKELY, calibrated
from ponder.v1.documents_pb2 import BLOCK_KIND_ITEM
from ponder.v1.plan_pb2 import ANSWER_TYPE_LIST, ANSWER_TYPE_SUMMARY, SubQuery
from ponder_evaluation.calibration import meeting_features as of_meetings
from ponder_evaluation.calibration import passage_features as of_passages
from ponder_evaluation.calibration import step_features as of_steps
from ponder_evaluation.calibration.model import Calibration, Features, log_odds
from ponder_evaluation.candidates import Candidate, candidates_for, needs_readers
from ponder_evaluation.digest.weighing import Weighing
from ponder_evaluation.evidence import Evidence

_FURTHER_PASSAGE = 0.8
_DOUBTED = 0.25
_LONGEST, _LONGEST_OF_MANY = 1170, 2000  # Of an answer's quotes and headings, in characters.
_MOST_QUOTED = 3
SHORTEST_EXCHANGE = 330
# Another quote must add this much to the chance that the answer is among them.
_WORTH_QUOTING = 0.06
# Or be this likely to answer by itself, since an answer may have several parts.
_LIKELY_ITSELF, _PART_OF_MANY = 0.45, 0.25
_OVERTURNS_IF_ASKED = 0.2  # The same for a later one, where the question asks how things stand.
_OF_MANY_PARTS = (ANSWER_TYPE_LIST, ANSWER_TYPE_SUMMARY)


class Scores:
    def __init__(self, evidence: Evidence, calibration: Calibration) -> None:
        self.evidence = evidence
        self.chance = calibration.chance
        self._calibration = calibration
        # For a fit: what each second regression was given, and for what.
        self.corrected: list[tuple[str, Sequence[Candidate], Features]] = []

    @cached_property
    def candidates(self) -> dict[str, list[Candidate]]:
        """For each step that was searched and has an answer of its own, the likeliest first."""
        return {
            step.id: self._weighed(step) for step in self.evidence.searched if needs_readers(step)
        }

    @cached_property
    def weighing(self) -> Weighing:
        """For a digest, which is always its plan's one step."""
        return Weighing(self.evidence, self.evidence.ends[0], self._calibration)

    def chance_of_quotes(self, chosen: Sequence[Candidate]) -> float:
        chance = self.chance("quotes", of_steps.quotes_features(self.evidence, chosen))
        more = partial(of_meetings.quotes_features, chosen)
        return self._in_meetings("quotes", chance, chosen, more)

    @cached_property
    def passages(self) -> dict[str, float]:
        """For each passage, the chance that it is evidence."""
        if self.evidence.has_clues:
            return self._by_clues() | self._foreign()
        rows = self.chain_rows()
        return {key: self.chance("chain", row) for key, row in rows.items()} | self._foreign()

    def quoted(self, step: SubQuery) -> list[Candidate]:
        """The likeliest unit, and others while they are worth their room."""
        candidates = self.candidates[step.id]
        if self.evidence.needs_phrase(step):
            return sorted(candidates, key=lambda each: -each.phrase_chance)[:1]
        chosen, open_chance, room = list[Candidate](), 1.0, self.room(step)
        alone = _PART_OF_MANY if step.wants in _OF_MANY_PARTS else _LIKELY_ITSELF
        # Of two that answer, the later may have overturned the earlier.
        least = _OVERTURNS_IF_ASKED if step.latest else _LIKELY_ITSELF
        later = [c for c in candidates if c.chance >= least and c.date > candidates[0].date > ""]
        newest = sorted(later, key=lambda each: (each.date, each.chance))[-1:]
        for candidate in dict.fromkeys([*newest, *candidates]):
            size = candidate.unit.length
            if chosen and candidate.unit.section.is_conversation:
                size = min(size, max(room, SHORTEST_EXCHANGE))  # It can be cut down.
            worth = open_chance * candidate.chance >= _WORTH_QUOTING or candidate.chance >= alone
            if not chosen or (worth and size <= room and len(chosen) < _MOST_QUOTED):
                chosen.append(candidate)
                open_chance, room = open_chance * (1 - candidate.chance), room - size
        return chosen

    def room(self, step: SubQuery) -> int:
        """For its part of the answer."""
        # In meetings, a reason or a few names come in one exchange.
        of_many = step.wants in _OF_MANY_PARTS and not self.evidence.of_meetings
        longest = _LONGEST_OF_MANY if of_many else _LONGEST
        return longest // len(self.evidence.ends)

    @cached_property
    def direct_rows(self) -> dict[str, Features]:
        return of_passages.direct_features(self.evidence, self.candidates)

    def pair_rows(self) -> dict[of_passages.Pair, Features]:
        return of_passages.pair_features(self.evidence, self.candidates, self._prior)

    def chain_rows(self) -> dict[str, Features]:
        """Each passage's features, by itself and as part of a chain."""
        pairs = {pair: self.chance("pair", row) for pair, row in self.pair_rows().items()}
        chained = of_passages.chain_features(self.evidence, self._prior, pairs)
        return {key: self.direct_rows[key] | row for key, row in chained.items()}

    def clue_rows(self) -> dict[tuple[str, str], Features]:
        """Each document's features, with how well a hop reached it."""
        rows = of_passages.clue_features(self.evidence)
        for key, chained in self.chain_rows().items():
            row = rows[self.evidence.document_of(key)]
            for name in ("reached", "whole_named"):
                row[name] = max(row[name], chained.get(name, 0))
        return rows

    def _weighed(self, step: SubQuery) -> list[Candidate]:
        evidence = self.evidence
        found = candidates_for(evidence, step)
        for each in found:
            each.prior = self.chance("unit", of_steps.unit_features(evidence, each, found))
            more = partial(of_meetings.unit_features, each, found)
            each.prior = self._in_meetings("unit", each.prior, [each], more)
            if each.extracted:
                features = of_steps.extracted_features(evidence, each)
                each.extracted_chance = min(self.chance("extracted", features), _ceiling(each))
        for each in found:
            each.chance = self.chance("reading", of_steps.reading_features(evidence, each, found))
            more = partial(of_meetings.reading_features, each, found)
            each.chance = self._in_meetings("reading", each.chance, [each], more)
        for each in filter(lambda each: each.phrase, found):
            given = self.chance("phrase", of_steps.phrase_features(evidence, each, found))
            given = self._in_meetings(
                "phrase", given, [each], partial(of_meetings.phrase_features, each)
            )
            each.phrase_chance = min(each.chance * given, _ceiling(each))
        # A list of cited works has a question's words, and answers only where nothing else does.
        return sorted(found, key=lambda c: (c.unit.section.passages[0].reference_list, -c.chance))

    def _in_meetings(
        self, regression: str, chance: float, of: Sequence[Candidate], more: Callable[[], Features]
    ) -> float:
        passages = (each.unit.section.passages[0] for each in of)
        if not (self.evidence.of_meetings and any(map(is_of_meeting, passages))):
            return chance
        regression, features = f"{regression}_in_meetings", {"written": log_odds(chance), **more()}
        self.corrected.append((regression, of, features))
        return self.chance(regression, features)

    @cached_property
    def _prior(self) -> dict[str, float]:
        return {key: self.chance("direct", row) for key, row in self.direct_rows.items()}

    def _by_clues(self) -> dict[str, float]:
        """A document's score goes to its clearest passage, and less of it to each further one."""
        evidence = self.evidence
        left = {key: self.chance("clues", row) for key, row in self.clue_rows().items()}
        matches = [match for own in evidence.matches.values() for match in own]
        clearest = [m.passage_id for m in sorted(matches, key=lambda m: -m.in_one_sentence)]
        scores = {}
        for key in dict.fromkeys([*clearest, *evidence.passages]):
            scores[key] = left[evidence.document_of(key)]
            left[evidence.document_of(key)] *= _FURTHER_PASSAGE
        return scores

    def _foreign(self) -> dict[str, float]:
        """The fit knows only English. Other text counts by a search for it, never by a hop."""
        evidence = self.evidence
        seen = (hit for search in evidence.gathered.searches for hit in search.hits if hit.foreign)
        scores = {hit.passage_id: 0.0 for hit in seen if hit.passage_id in evidence.passages}
        for matches in (*evidence.matches.values(), evidence.whole_matches):
            for match in filter(lambda match: match.passage_id in scores, matches):
                scores[match.passage_id] = max(
                    scores[match.passage_id], calibrated(match.relevance)
                )
        return scores


def _ceiling(candidate: Candidate) -> float:
    """Ways in which readers are sure and wrong, and which the labels show too rarely to fit.

    A passage that has none of the step's names may be about anything. An item reads as
    permission, even in a list of forbidden things. And a suggestion reads as a fact.
    """
    of_another = candidate.match.names_covered < 0.5
    by_an_item = candidate.generated == "yes" and candidate.unit.has(BLOCK_KIND_ITEM)
    return _DOUBTED if of_another or by_an_item else LIKELY if candidate.is_tentative else 1.0
