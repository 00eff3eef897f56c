"""Lists the queries that fit a question's links. A cue allows an operation; it never decides."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ponder_retrieval.querying.conditions import Filter, alternatives, clauses_of, filters_of
from ponder_retrieval.querying.engine import count_of
from ponder_retrieval.querying.fields import Field
from ponder_retrieval.querying.links import Links
from ponder_retrieval.querying.query import Condition, Operation, Query

_MOST_FILTERS = 10
# Each of them costs a pass over the table.
_MOST_FILTERS_OF_A_LARGE_TABLE, _LARGE = 5, 50_000
_LONGEST_TOP = 50


class Candidate(NamedTuple):
    query: Query
    links: Links
    filter: Filter
    matched: int  # How many rows its filter lets through.
    counted: int = 0  # The words that give its limit, or the places that it skips.

    @property
    def used(self) -> int:
        """The words that its conditions and its limit are read from."""
        return self.counted | sum(clause.mask | clause.cues for clause in self.filter)


def candidates_of(links: Links) -> Iterator[Candidate]:
    clauses, view = clauses_of(links), links.view
    filters = filters_of(clauses)
    if view.row_count > _LARGE:
        filters = [(), *sorted(filters[1:], key=lambda f: -sum(c.promise - 0.3 for c in f))]
        filters = filters[:_MOST_FILTERS_OF_A_LARGE_TABLE]
    kept = empty = 0
    for chosen in filters:
        matched = count_of(view, [clause.condition for clause in chosen])
        kept, empty = kept + bool(matched), empty + (not matched)
        if matched or empty <= 3:
            yield from _Lister(links, chosen, matched).all()
        if kept > _MOST_FILTERS:
            break
    if links.question.cued("difference", "than", "between"):
        for pair in [each for each in alternatives(clauses) if len(each) == 2][:3]:
            used = pair[0].mask | pair[1].mask
            for rest in [
                (),
                *[
                    (c,)
                    for c in clauses
                    if not c.mask & used and c.condition.field is not pair[0].condition.field
                ][:2],
            ]:
                yield from _Lister(links, (*pair, *rest), 2).differences()


class _Lister:
    def __init__(self, links: Links, chosen: Filter, matched: int) -> None:
        self._links, self._filter, self._matched = links, chosen, matched
        self._question, self._view = links.question, links.view
        self._conditions = tuple(clause.condition for clause in chosen)
        self._free = ~sum(clause.mask | clause.cues for clause in chosen)
        fields = self._view.fields
        raw_ids = "id" in self._question.words
        self._any = self._likeliest([f for f in fields if raw_ids or not f.leads_on], 4)
        measures = [f for f in fields if f.number and f.flavour != "date" and not f.part_of]
        self._measures = self._likeliest(
            [f for f in measures if f.flavour != "year" and not f.leads_on], 3
        )
        self._times = self._likeliest(
            [f for f in self._view.own if f.flavour in ("date", "year") and not f.part_of], 2
        )

    def all(self) -> Iterator[Candidate]:
        yield self._one("count")
        if not self._matched:
            return
        shown = list(dict.fromkeys([*self._any, self._view.label, *self._tested, *self._times[:1]]))
        yield from (self._one("show", field) for field in dict.fromkeys([*shown, *self._measures]))
        if self._conditions and self._matched <= 3:
            for cue, step in (("after", 1), ("before", -1)):
                if self._cued("after", "before") and cue:
                    yield from (self._one("show", field, step=step) for field in shown)
        if self._matched > 1:
            yield from self._aggregates()
            yield from self._ranked(shown)
            yield from self._grouped()

    def differences(self) -> Iterator[Candidate]:
        sides, rest = (self._conditions[0], self._conditions[1]), self._conditions[2:]
        ways: list[tuple[Operation, Field | None]] = [("count", None)]
        ways += [("show", field) for field in (*self._measures, *self._times)]
        ways += [("sum", field) for field in self._measures]
        ways += [("mean", field) for field in self._measures if self._cued("mean")]
        for operation, field in ways:
            query = Query(self._view, rest, operation, field, sides=sides)
            yield Candidate(query, self._links, self._filter, self._matched)

    def _aggregates(self) -> Iterator[Candidate]:
        if self._cued("count", "distinct"):
            yield from (self._one("distinct", f) for f in self._any[:2] if not f.is_unique or f.via)
        allowed: list[tuple[Operation, bool]] = [
            ("sum", True),
            ("mean", self._cued("mean") or self._question.cued("each") > 0),
            ("spread", self._cued("difference")),
        ]
        for operation in (name for name, is_allowed in allowed if is_allowed):
            yield from (self._one(operation, field) for field in self._measures)

    def _ranked(self, shown: Sequence[Field]) -> Iterator[Candidate]:
        by_size = self._cued("high", "low", "over", "under")
        if not (by_size or self._cued("first", "last", "after", "before")):
            return
        ranks = [field for field in self._view.own if field.flavour == "rank"][:1]
        orders = [self._view.place, *self._times, *ranks, *self._measures[: 3 if by_size else 1]]
        for order in dict.fromkeys(orders):
            for field in dict.fromkeys([*shown, order]):
                for how in self._rankings() if field is not self._view.place else ():
                    yield self._one("show", field, order=order, **how)

    def _grouped(self) -> Iterator[Candidate]:
        ranks = self._cued("high", "low", "over", "under")
        if not (ranks or self._cued("each", "or")):
            return
        repeating = [f for f in self._view.fields if not f.leads_on and (f.via or not f.is_unique)]
        groups = self._likeliest([f for f in repeating if f.flavour != "amount"], 3)
        ways: list[tuple[Operation, Field | None]] = [("count", None)]
        ways += [("sum", field) for field in self._measures[:2]]
        ways += [("mean", field) for field in self._measures[:2] if self._cued("mean")]
        several = [
            c.field
            for c, own in zip(self._conditions, self._filter, strict=True)
            if "any_of" in own.features
        ]
        for group in dict.fromkeys([*groups, *several]):
            for operation, field in (way for way in ways if way[1] is not group):
                if self._cued("each", "or"):
                    yield self._one(operation, field, group=group, descending=True)
                for how in self._rankings() if ranks else ():
                    yield self._one(operation, field, group=group, **how)

    def _rankings(self) -> Iterator[dict[str, int]]:
        """Either way up, for one, for the top few, or for the second or third."""
        amounts = [
            a for a in self._question.amounts if a.mask & self._free and a.value.is_integer()
        ]
        few = [a for a in amounts if 1 < a.value <= _LONGEST_TOP][:1]
        for descending in (True, False):
            yield {"descending": descending, "limit": 1}
            for amount in few:
                limit, skip = (
                    (1, int(amount.value) - 1) if amount.is_ordinal else (int(amount.value), 0)
                )
                yield {
                    "descending": descending,
                    "limit": limit,
                    "skip": skip,
                    "counted": amount.mask,
                }

    def _one(
        self, operation: Operation, value: Field | None = None, counted: int = 0, **how: object
    ) -> Candidate:
        query = Query(self._view, self._conditions, operation, value, **how)  # type: ignore[arg-type]
        return Candidate(query, self._links, self._filter, self._matched, counted)

    @property
    def _tested(self) -> list[Field]:
        tested: list[Condition] = [each.anchor or each for each in self._conditions]
        return [each.field for each in tested if each.field is not self._view.place]

    def _cued(self, *names: str) -> bool:
        return bool(self._question.cued(*names) & self._free)

    def _likeliest(self, fields: Sequence[Field], count: int) -> list[Field]:
        def promise(field: Field) -> float:
            mention = self._links.mentions[field]
            named = mention.strength(self._free) * (1 + mention.share + mention.described)
            asked = mention.strength(self._question.head & self._free) + mention.wanted
            return (
                named
                + 0.5 * asked
                + mention.likeness
                - 0.25 * field.hops
                - 0.3 * bool(field.part_of)
            )

        return sorted(fields, key=promise, reverse=True)[:count]
