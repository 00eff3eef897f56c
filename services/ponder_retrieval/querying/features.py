"""What the ranker is told of a reading: what it uses of the question, and what it leaves."""

from collections import defaultdict
from functools import cache

from ponder_retrieval.querying.candidates import Candidate
from ponder_retrieval.querying.clauses import Clause, Features
from ponder_retrieval.querying.cues import EXTREMES
from ponder_retrieval.querying.fields import Field
from ponder_retrieval.querying.leftovers import Leftovers
from ponder_retrieval.querying.links import Links
from ponder_retrieval.querying.query import Query
from ponder_retrieval.querying.question import around, places

_RANKING = (*EXTREMES, "over", "under", "after", "before")
_WORDS = ("text", "mixed", "id")
_ANSWERED_BY = {"when": ("date", "year", "clock", "mixed"), "who": _WORDS, "where": _WORDS}
_ALIKE = {"year": "date", "mixed": "amount"}


def kind_of(query: Query) -> str:
    return f"{_shape_of(query)} {query.operation}"


def _shape_of(query: Query) -> str:
    if query.sides:
        return "difference"
    if query.group:
        return "top" if query.limit else "each"
    if query.order:
        return "end" if query.order is query.view.place else "extreme"
    return "step" if query.step else "plain"


class Featurer:
    """For the readings of one question over one table. Most of what they have is shared."""

    def __init__(self, links: Links, best_fit: float) -> None:
        self._links, self._question, self._leftovers = links, links.question, Leftovers(links)
        self._of_table: Features = {
            "table behind": min(best_fit - links.fit, 3),
            "table named": bool(links.titled & links.question.content),
            "table asked for": self._about(links.question.head),
        }
        self._likest = max(mention.likeness for mention in links.mentions.values())
        self._filters: dict[int, Features] = {}
        self._of_kind, self._of_role = cache(self._new_kind), cache(self._new_role)

    def __call__(self, candidate: Candidate) -> Features:
        query, used = candidate.query, candidate.used
        if id(candidate.filter) not in self._filters:
            self._filters[id(candidate.filter)] = self._of_table | _of_filter(candidate)
        shape = _shape_of(query)
        features = self._filters[id(candidate.filter)] | self._of_kind(shape, query.operation, used)
        sized = query.operation if shape == "plain" else shape
        features[f"{sized} rows {_size(candidate.matched, query.view.row_count)}"] = 1
        is_shown = query.operation == "show" and not query.sides
        role = "shown" if is_shown else "distinct" if query.operation == "distinct" else "measured"
        for name, field in {role: query.value, "group": query.group, "order": query.order}.items():
            if field and field is not query.view.place:
                features |= self._of_role(name, field, used)
        features |= self._of_relations(candidate, used)
        if query.limit or query.step:
            features |= self._of_direction(candidate, used)
        return features | self._leftovers.of(tuple(query.fields), used)

    def _new_kind(self, shape: str, operation: str, used: int) -> Features:
        question, links, kind = self._question, self._links, f"{shape} {operation}"
        cues = [f"cue {cue}" for cue, mask in question.cues.items() if mask & ~used]
        words = [f"word {stem}" for at, stem in enumerate(question.stems) if not used >> at & 1]
        marks = [f"asks {question.asks}", *cues]
        names = [kind, *marks, *(f"{kind} {mark}" for mark in (*marks, *words))]
        names += [f"{part} {mark}" for part in (shape, operation) for mark in marks]
        features: Features = dict.fromkeys(names, 1)
        head = question.head & ~used
        for flavour in ("amount", "text"):
            named = (m.strength(head) for f, m in links.mentions.items() if f.flavour == flavour)
            features[f"{operation} head {flavour}"] = max(named, default=0)
        measures = (m.strength(~used) for f, m in links.mentions.items() if f.is_measure)
        return features | {
            f"{operation} measure named": max(measures, default=0),
            f"{operation} table named": self._about(~used & question.content),
            f"{kind} head table": self._about(head),
            f"{kind} head plural": question.said(head).endswith("s"),
            "head used": not head,
        }

    def _new_role(self, role: str, field: Field, used: int) -> Features:
        question, links, free = self._question, self._links, ~used
        mention, head = links.mentions[field], question.head & ~used
        own = mention.mask & free

        def after(*cues: str, reach: int = 2) -> float:
            mask = question.cued(*cues) & free
            return mention.strength(around(mask, reach) & -(mask & -mask) & free)

        rivals = (m for f, m in links.mentions.items() if m.spelt & mention.spelt & free)
        facts: Features = {
            "named": mention.strength(free),
            "words": min((mention.spelt & free & question.content).bit_count(), 4) / 2,
            "share": mention.share * bool(own),
            "whole": mention.share > 0.95 and bool(own),
            "described": mention.described,
            "kin": bool(mention.kin & free),
            "head": mention.strength(head),
            "head lost": max(
                (links.columned[at] - mention.strengths[at] for at in places(head)), default=0
            ),
            "outnamed": any(
                (m.spelt.bit_count(), m.share) > (mention.spelt.bit_count(), mention.share)
                for m in rivals
            ),
            "after ranking": after(*_RANKING, reach=3),
            "after sum": after("sum", "mean", "count", "difference"),
            "after each": after("each"),
            "only cue": bool(own) and not own & question.content,
            "likeness": 2 * mention.likeness,
            "less like": 4 * (self._likest - mention.likeness),
            "wanted": 2 * mention.wanted,
            "label": field.is_label,
            "label of asked": field.is_label and not field.via and self._about(question.head),
            "first": field.at == 0,
            "unique": field.is_unique,
            "long": field.column.width > 40,
            "hops": field.hops,
            "via named": links.mentions[field.via].strength(free) if field.via else 0,
            "part": bool(field.part_of),
            "total": "total" in field.stems,
            "largest": field is self._links.view.largest_amount,
            f"sign {field.sign}": 1,
            f"sign {field.sign} asks {question.asks}": 1,
            field.flavour: 1,
            f"{field.flavour} asks {question.asks}": role != "order",
        }
        if role != "order" and (wanted := _ANSWERED_BY.get(question.asks)):
            facts["wrong kind"] = field.flavour not in wanted and not field.part_of
        if role == "shown" and question.asks in ("who", "when", "where"):
            facts |= {f"{word} asks {question.asks}": 1 for word in field.stems}
        return {f"{role} {name}": value for name, value in facts.items() if value}

    def _of_relations(self, candidate: Candidate, used: int) -> Features:
        query, features = candidate.query, Features()
        kind, answer = kind_of(query), query.group or query.value
        measure = query.order or (query.value if query.group else None)
        for clause in candidate.filter:
            condition, way = clause.condition, _way_of(clause)
            features[f"{kind} with {way}"] = 1
            if _is_said_by(answer, (condition.anchor or condition).field):
                features[f"{kind} answers its {way}"] = 1
            if condition.field is measure:
                features[f"{kind} ranks its {way}"] = 1
        if query.value:
            features[f"{kind} of {query.value.flavour}"] = 1
        if measure and measure is answer:
            features[f"answers its order asks {self._question.asks}"] = 1
            features["answers its order"] = 1
        elif measure and answer:
            one, other = (self._links.mentions[each].mask & ~used for each in (measure, answer))
            features["one word twice"] = bool(one and one == other)
        return features

    def _of_direction(self, candidate: Candidate, used: int) -> Features:
        question, query = self._question, candidate.query
        measure = query.order or (query.value if query.group else None)
        along = "step" if query.step else "place" if measure is query.view.place else "count"
        if measure and measure is not query.view.place:
            along = _ALIKE.get(measure.flavour, measure.flavour)
        way = f"{along} {query.step < 0 if query.step else query.descending}"
        features: Features = {f"limit {min(query.limit or 0, 2)} skip {bool(query.skip)}": 1}
        for cue in _RANKING:
            for at in places(question.cued(cue) & ~used):
                features[f"{cue} {way}"] = features[f"{question.words[at]} as {way}"] = 1
        features["count by cue"] = bool(around(candidate.counted, 1) & question.cued(*_RANKING))
        return features

    def _about(self, mask: int) -> float:
        """How surely these words name the table's rows."""
        links = self._links
        return max((max(links.about[at], links.titled >> at & 1) for at in places(mask)), default=0)


def _is_said_by(answer: Field | None, tested: Field) -> bool:
    """A name is said by its first name too."""
    joined = (
        answer is not None and answer.at is None and not answer.part_of and answer.via is tested.via
    )
    return answer is tested or (joined and "name" in tested.said)


def _way_of(clause: Clause) -> str:
    condition = clause.condition
    if "any_of" in clause.features:
        return "any"
    if condition.anchor or condition.negated:
        return "anchor" if condition.anchor else "not"
    return "equal" if condition.test in ("is", "=", "in") else "range"


def _of_filter(candidate: Candidate) -> Features:
    features: defaultdict[str, float] = defaultdict(float)
    for clause in candidate.filter:
        way = "text" if clause.condition.test == "is" else "figure"
        for name, value in {**clause.features, "": 1}.items():
            if value:
                features[f"{way} {name}".strip()] += value
        features["promise"] += clause.promise / 2
    if candidate.filter:
        features["weakest"] = min(clause.promise for clause in candidate.filter)
    features[f"conditions {len(candidate.filter)}"] = 1
    return features


def _size(matched: int, rows: int) -> str:
    if matched <= 2:
        return str(matched)
    return "all" if matched == rows else "few" if matched < 12 else "many"
