"""Tells which side of a contrast a sentence is about."""

from ponder.text import fold, nearest_heading, stems, terms
from ponder.text.literals import literals
from ponder.v1.plan_pb2 import INTENT_COMPARISON, SubQuery
from ponder_evaluation.case import Case
from ponder_evaluation.structure.units import Unit


class Sides:
    """A question that contrasts nothing has none, and then any sentence will do."""

    def __init__(self, case: Case) -> None:
        contrast = case.plan.intent == INTENT_COMPARISON and not case.plan.HasField("criterion")
        topics = (sub_query.topic for sub_query in case.plan.sub_queries if contrast)
        self._topics = [topic for topic in dict.fromkeys(topics) if topic]

    def all_in(self, text: str) -> bool:
        return 1 < len(self._topics) == len(self._named_in(text))

    def allows(self, sub_query: SubQuery, unit: Unit) -> bool:
        """A sentence is about the side that it names first."""
        return self._named_in(unit.text)[:1] in ([], [sub_query.topic])

    def own(
        self, sub_query: SubQuery, candidates: list[tuple[Unit, float]]
    ) -> list[tuple[Unit, float]]:
        """For a side, those that are about it, if any are. For the contrast, those with both."""
        if not self._topics:
            return candidates
        if not sub_query.topic:
            return [pair for pair in candidates if len(self._named_in(pair[0].text)) > 1]
        about = [pair for pair in candidates if self._subject_of(pair[0]) == sub_query.topic]
        return (
            about or [pair for pair in candidates if self.allows(sub_query, pair[0])] or candidates
        )

    def _subject_of(self, unit: Unit) -> str:
        if named := self._named_in(unit.text):
            return named[0]
        headed = self._named_in(nearest_heading(unit.passage))
        return headed[0] if len(headed) == 1 else ""

    def _named_in(self, text: str) -> list[str]:
        """In the order in which the text names them."""
        places = {topic: self._place_of(topic, text) for topic in self._topics}
        return sorted((topic for topic in places if places[topic] >= 0), key=places.__getitem__)

    def _place_of(self, topic: str, text: str) -> int:
        """How many words come before the ones that set it apart, or -1."""
        folded = fold(text)
        if exact := literals(topic):
            found = exact[0].pattern.search(folded)
            return len(stems(folded[: found.start()])) if found else -1
        others = {term for other in self._topics if other != topic for term in terms(other)}
        apart, said = set(terms(topic)) - others or set(terms(topic)), stems(text)
        return min(map(said.index, apart)) if apart and apart.issubset(said) else -1
