"""What can be asked of a table. Nothing that a question or a cell says ever becomes SQL."""

from typing import Literal, NamedTuple

from ponder_retrieval.querying.fields import Field, Source
from ponder_retrieval.querying.periods import Period
from ponder_retrieval.querying.views import View

Test = Literal["is", "=", "<", "<=", ">", ">=", "between", "in", "filled"]
Operation = Literal["show", "count", "distinct", "sum", "mean", "least", "most", "spread"]


class Condition(NamedTuple):
    field: Field
    test: Test
    # With `is`, any of these texts. Otherwise numbers or periods.
    values: tuple[str, ...] | tuple[float, ...] | tuple[Period, ...] = ()
    negated: bool = False
    # In place of values: another column of the same row, or this one in the row that meets a test.
    other: Field | None = None
    anchor: "Condition | None" = None


class Query(NamedTuple):
    view: View
    conditions: tuple[Condition, ...]
    operation: Operation
    value: Field | None = None
    # The operation is then done for each of its values, and `limit` ranks those.
    group: Field | None = None
    order: Field | None = None
    descending: bool = False
    limit: int | None = None
    skip: int = 0
    # The row so many places after the one that meets the conditions.
    step: int = 0
    # The operation is done for each, and the result is their difference.
    sides: tuple[Condition, Condition] | None = None

    @property
    def is_breakdown(self) -> bool:
        """It gives every group, and ranks none."""
        return self.group is not None and self.limit is None

    @property
    def is_series(self) -> bool:
        """A breakdown that goes in the order of time."""
        return bool(self.group and self.is_breakdown and (self.group.part_of or self.group.is_time))

    @property
    def tests(self) -> tuple[Condition, ...]:
        own = (*self.conditions, *(self.sides or ()))
        return (*own, *(each.anchor for each in own if each.anchor))

    @property
    def fields(self) -> list[Field]:
        tested = (field for each in self.tests for field in (each.field, each.other))
        found = dict.fromkeys([self.group, *tested, self.order, self.value])
        return [field for field in found if field and field is not self.view.place]

    @property
    def sources(self) -> list[Source]:
        """The tables that it reads, its own first."""
        reached = (each.source for field in self.fields for each in (*field.ids, field))
        return list(dict.fromkeys([self.view.source, *reached]))
