"""Lists the queries that fit a question's links. A cue allows an operation; it never decides."""

from collections.abc import Iterable, Iterator
from functools import reduce
from operator import or_
from typing import Any, NamedTuple

from ponder_retrieval.querying.engine import count_of
from ponder_retrieval.querying.fields import Field
from ponder_retrieval.querying.filters import Filter, alternatives, clauses_of, filters_of
from ponder_retrieval.querying.links import Links
from ponder_retrieval.querying.query import Operation, Query

_MOST_FILTERS, _MOST_EMPTY = 11, 3
# Each filter costs a pass over the table.
_ROWS_TO_COUNT, _FEWEST_FILTERS = 2_000_000, 5
_LONGEST_TOP = 50
_OF_THE_LAYOUT = frozenset({"row", "rows", "list", "listed", "chart", "table", "entry", "entries"})


class Candidate(NamedTuple):
    query: Query
    links: Links
    filter: Filter
    matched: int  # How many rows its filter lets through.
    counted: int = 0  # The words that give its limit, or the places that it skips.

    @property
    def used(self) -> int:
        """The words that its conditions and its limit are read from."""
        return reduce(or_, (clause.words for clause in self.filter), self.counted)


def candidates_of(links: Links) -> Iterator[Candidate]:
    clauses, view = clauses_of(links), links.view
    kept = empty = 0
    for chosen in filters_of(clauses)[
        : max(_FEWEST_FILTERS, _ROWS_TO_COUNT // (view.row_count + 1))
    ]:
        matched = count_of(view, [clause.condition for clause in chosen])
        kept, empty = kept + bool(matched), empty + (not matched)
        if matched or empty <= _MOST_EMPTY:
            yield from _Lister(links, chosen, matched).all()
        if kept == _MOST_FILTERS:
            break
    if links.question.cued("difference", "than", "between"):
        for one, other in [each for each in alternatives(clauses) if len(each) == 2][:3]:
            free = [c for c in clauses if not c.words & (one.mask | other.mask)]
            more = [(c,) for c in free if c.condition.field is not one.condition.field]
            for rest in [(), *more[:2]]:
                yield from _Lister(links, (one, other, *rest), 2).differences()


class _Lister:
    """The operations that could go with one filter, on the columns that its other words name."""

    def __init__(self, links: Links, chosen: Filter, matched: int) -> None:
        self._links, self._question, self._view = links, links.question, links.view
        self._conditions = tuple(clause.condition for clause in chosen)
        self._bare = Candidate(Query(self._view, self._conditions, "count"), links, chosen, matched)
        self._free = ~self._bare.used
        # An id that leads to another table goes by that table's label.
        fields = [f for f in self._view.fields if not f.leads_on or "id" in self._question.words]
        self._fields = fields
        self._any = self._likeliest(fields, 4)
        self._measures = self._likeliest((f for f in fields if f.is_measure), 3)
        times = (f for f in self._view.own if f.is_time and not f.part_of)
        self._times = self._likeliest(times, 2)
        in_names = reduce(or_, (mention.spelt for mention in links.mentions.values()))
        self._asks_for_a_mean = bool(self._question.cued("mean") & self._free & ~in_names)

    def all(self) -> Iterator[Candidate]:
        tested = [(each.anchor or each).field for each in self._conditions]
        amounts = (f for f in self._view.own if f.flavour == "amount" and f not in tested)
        if not any(map(self._is_asked_for, [*amounts, *(f for f in self._view.own if f.repeats)])):
            yield self._bare
        if not (matched := self._bare.matched):
            return
        shown = [*self._any, self._view.label, *tested, *self._times[:1]]
        shown = [field for field in dict.fromkeys(shown) if field is not self._view.place]
        for field in dict.fromkeys([*shown, *self._measures]):
            if not self._takes_a_total_of(field):
                yield self._one("show", field)
        if self._conditions and matched <= 3 and self._cued("after", "before"):
            for field in shown:
                yield from (self._with(self._one("show", field), step=step) for step in (1, -1))
        if matched > 1:
            yield from self._aggregates()
            yield from self._ranked(shown)
            yield from self._grouped()

    def differences(self) -> Iterator[Candidate]:
        one, other, *rest = self._conditions
        ways = [
            *self._ways(self._measures),
            *(self._one("show", f) for f in (*self._measures, *self._times)),
        ]
        return (self._with(way, conditions=tuple(rest), sides=(one, other)) for way in ways)

    def _is_asked_for(self, field: Field) -> bool:
        """Then `how many hours` or `how many countries` is no count of rows."""
        mention, head = self._links.mentions[field], self._question.head & self._free
        return mention.share > 0.95 and bool(mention.spelt & head & -head & ~self._links.titled)

    def _takes_a_total_of(self, field: Field) -> bool:
        """`How many hours` is one figure, and no list of each row's."""
        of_several = self._cued("each") or any("any_of" in c.features for c in self._bare.filter)
        is_one_figure = self._question.asks in ("how many", "how much") and not of_several
        is_one_figure &= field.flavour == "amount"
        return is_one_figure and self._bare.matched > 1 and self._is_asked_for(field)

    def _aggregates(self) -> Iterator[Candidate]:
        if self._cued("count", "distinct"):
            countable = [f for f in self._view.fields if not f.is_unique and not f.via]
            yield from (self._one("distinct", field) for field in self._likeliest(countable, 2))
        allowed: dict[Operation, bool] = {
            "sum": not self._asks_for_a_mean,
            "mean": self._cued("mean", "each"),
            "spread": self._cued("difference"),
        }
        for operation in filter(allowed.get, allowed):
            yield from (self._one(operation, field) for field in self._measures)

    def _ranked(self, shown: list[Field]) -> Iterator[Candidate]:
        by_size = self._cued("high", "low", "over", "under")
        if not (by_size or self._cued("first", "last", "after", "before")):
            return
        ranks = [
            field
            for field in self._view.own
            if field.flavour in ("rank", "id") and not field.is_key
        ]
        orders = [*self._times, *ranks[:1], *self._measures[: 3 if by_size else 1]]
        # The last row need not be the latest.
        if all(field.is_ascending for field in self._times[:1]) or _OF_THE_LAYOUT.intersection(
            self._question.words
        ):
            orders.append(self._view.place)
        for order in dict.fromkeys(orders):
            for field in shown if order in (*shown, self._view.place) else [*shown, order]:
                yield from self._rankings(self._with(self._one("show", field), order=order))

    def _grouped(self) -> Iterator[Candidate]:
        repeating = [f for f in self._fields if (f.via or not f.is_unique) and f.is_category]
        several = [c.condition.field for c in self._bare.filter if "any_of" in c.features]
        by_period = [f for f in repeating if f.part_of in several and f.part_of]
        ranks, parts = self._cued("high", "low", "over", "under"), self._cued("each", "or")
        groups = self._likeliest(repeating, 3 if ranks or parts else 1)
        for group in dict.fromkeys([*groups, *several, *by_period]):
            ways = self._ways([f for f in self._measures[:2] if f is not group])
            for way in (self._with(way, group=group) for way in ways):
                # With no cue at all, it may still ask what values there are.
                if parts or not way.query.value:
                    yield self._with(way, descending=True)
                if ranks:
                    yield from self._rankings(way)

    def _ways(self, measures: list[Field]) -> list[Candidate]:
        means = [self._one("mean", field) for field in measures if self._cued("mean")]
        sums = [self._one("sum", field) for field in measures if not self._asks_for_a_mean]
        return [self._bare, *sums, *means]

    def _rankings(self, base: Candidate) -> Iterator[Candidate]:
        """Either way up: for one, for the top few, or for the second or third."""
        free = (each for each in self._question.amounts if each.mask & self._free)
        few = [a for a in free if a.value.is_integer() and 1 < a.value <= _LONGEST_TOP]
        for descending in (True, False):
            yield (one := self._with(base, descending=descending, limit=1))
            for amount in few[:1]:
                count = int(amount.value)
                counted = (
                    self._with(one, skip=count - 1)
                    if amount.is_ordinal
                    else self._with(one, limit=count)
                )
                yield counted._replace(counted=amount.mask)

    def _one(self, operation: Operation, value: Field) -> Candidate:
        return self._with(self._bare, operation=operation, value=value)

    def _with(self, base: Candidate, **changes: Any) -> Candidate:
        return base._replace(query=base.query._replace(**changes))

    def _cued(self, *names: str) -> bool:
        return bool(self._question.cued(*names) & self._free)

    def _likeliest(self, fields: Iterable[Field], count: int) -> list[Field]:
        def promise(field: Field) -> float:
            mention = self._links.mentions[field]
            named = mention.strength(self._free) * (1 + mention.share + mention.described)
            asked = mention.strength(self._question.head & self._free) + mention.wanted
            remote = 0.25 * field.hops + 0.3 * bool(field.part_of)
            return named + 0.5 * asked + mention.likeness + 0.1 * (field.sign == "$") - remote

        return sorted(fields, key=promise, reverse=True)[:count]
