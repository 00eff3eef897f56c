"""Runs a query in SQLite. Columns go by their numbers, and every value is a parameter.

DuckDB and Polars are 6 to 40 times as fast on a long table. But SQLite is far the fastest at the
hundreds of small queries that reading one question takes, and adds nothing to the install.
"""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from ponder_retrieval.querying.fields import Field
from ponder_retrieval.querying.figures import figure_of
from ponder_retrieval.querying.periods import Period
from ponder_retrieval.querying.query import Condition, Query
from ponder_retrieval.querying.views import View
from ponder_retrieval.tables.dates import date_of
from ponder_retrieval.tables.sheet import in_lower_case

T = TypeVar("T")

MOST_ROWS = 200
_AGGREGATES = {"sum": "sum({})", "mean": "avg({})", "least": "min({})", "most": "max({})"}
_AGGREGATES["spread"] = "max({0}) - min({0})"


class Group(NamedTuple):
    name: str
    value: float
    row_count: int
    first: int  # The id of its first row.


@dataclass
class Result:
    answers: list[str]
    # The ids of the first rows behind it, and how many there are.
    rows: list[int]
    row_count: int
    number: float | None = None
    groups: list[Group] = field(default_factory=list)
    # Rows that meet the conditions, and have a cell that is no number.
    unmeasured: int = 0
    is_tied: bool = False


def where(conditions: Sequence[Condition]) -> tuple[str, list[object]]:
    compiled = list(map(_compiled, conditions))
    sql = " AND ".join(sql for sql, _ in compiled) or "1"
    return sql, [value for _, values in compiled for value in values]


def count_of(view: View, conditions: Sequence[Condition]) -> int:
    if not conditions:
        return view.row_count
    sql, values = where(conditions)
    return int(view.run(f"SELECT count(*) FROM records WHERE {sql}", values)[0][0])


def result_of(query: Query) -> Result | None:
    """None where there is nothing to give, as for the mean of no rows."""
    if query.sides:
        return _difference(query, query.sides)
    if query.group:
        return _grouped(query, query.group)
    return _shown(query, query.value) if query.operation == "show" and query.value else _one(query)


def _shown(query: Query, value: Field) -> Result | None:
    view, (sql, values) = query.view, where(query.conditions)
    if query.step:
        edge = "max" if query.step > 0 else "min"
        sql = f"rowid = (SELECT {edge}(rowid) FROM records WHERE {sql}) + {query.step}"
    key = query.order.number if query.order else "rowid"
    found = view.run(
        f"SELECT rowid, {value.text}, {key}, {value.number or 'NULL'} FROM records WHERE {sql} "
        f"AND {key} NOTNULL ORDER BY 3 {'DESC' * query.descending}, 1 LIMIT {MOST_ROWS}",
        values,
    )
    count = len(found) if len(found) < MOST_ROWS else count_of(view, query.conditions)
    chosen = _ranked(found, [row[2] for row in found], query)
    answers = list(dict.fromkeys(row[1] for row in chosen if row[1]))
    if not answers:
        return None
    number = chosen[0][3] if len(answers) == 1 else None
    tied = query.limit is not None and len(chosen) > query.limit and len(answers) > 1
    return Result(answers, [row[0] for row in chosen], count, number, is_tied=tied)


def _ranked(items: Sequence[T], keys: Sequence[float], query: Query) -> Sequence[T]:
    """With any that tie for the last place."""
    if query.limit is None:
        return items
    end = min(query.skip + query.limit, len(items))
    while end < len(items) and keys[end] == keys[end - 1]:
        end += 1
    return items[query.skip : end]


def _measure(query: Query) -> str:
    value = query.value
    if value is None:
        return "count(*)"
    if query.operation == "distinct":
        return f"count(DISTINCT {in_lower_case(value.text)})"
    return _AGGREGATES.get(query.operation, "min({})").format(value.number)


def _one(query: Query) -> Result | None:
    value, (sql, values) = query.value, where(query.conditions)
    measured = value.number if value and query.operation != "distinct" else None
    odd = f"count({value.text}) - count({measured})" if value and measured else "0"
    [(number, count, unmeasured, first)] = query.view.run(
        f"SELECT {_measure(query)}, count({measured or '*'}), {odd}, min(rowid) FROM records "
        f"WHERE {sql}",
        values,
    )
    if number is None:
        return None
    figure = figure_of(number, value if measured else None, query.operation)
    return Result([figure], [first] if first else [], count, number, unmeasured=unmeasured)


def _grouped(query: Query, group: Field) -> Result | None:
    sql, values = where(query.conditions)
    in_time = group.part_of.number if group.part_of else group.number
    order = f"min({in_time})" if query.is_series else f"2 {'DESC' * query.descending}"
    found = query.view.run(
        f"SELECT {group.text}, {_measure(query)}, count(*), min(rowid) FROM records WHERE {sql} "
        f"GROUP BY {in_lower_case(group.text)} "
        f"HAVING {group.text} NOTNULL AND {_measure(query)} NOTNULL ORDER BY {order}, 4",
        values,
    )
    if len(found) < 2:
        return None
    groups = [Group(*row) for row in found]
    chosen = _ranked(groups, [round(each.value, 9) for each in groups], query)
    tied = query.limit is not None and len(chosen) > query.limit
    if not chosen or (tied and len(chosen) == len(groups)):
        return None
    count, rows = sum(each.row_count for each in groups), [each.first for each in chosen]
    return Result([each.name for each in chosen], rows, count, groups=groups, is_tied=tied)


def _difference(query: Query, sides: tuple[Condition, Condition]) -> Result | None:
    each = [_one(query._replace(conditions=(*query.conditions, s), sides=None)) for s in sides]
    groups = [
        Group(side_name(side), result.number, result.row_count, result.rows[0])
        for side, result in zip(sides, each, strict=True)
        if result and result.number is not None and result.rows
        if query.operation != "show" or result.row_count == 1
    ]
    if len(groups) < 2:
        return None
    number = math.fabs(groups[0].value - groups[1].value)
    count, rows = sum(group.row_count for group in groups), [group.first for group in groups]
    return Result([figure_of(number, query.value, "spread")], rows, count, number, groups)


def side_name(side: Condition) -> str:
    value = side.values[0]
    return figure_of(value, side.field, "show") if isinstance(value, float) else str(value)


def _compiled(condition: Condition) -> tuple[str, list[object]]:
    sql, values = _affirmed(condition)
    return (f"NOT coalesce({sql}, 0)" if condition.negated else sql), values


def _affirmed(condition: Condition) -> tuple[str, list[object]]:
    field, test, values = condition.field, condition.test, list[object](condition.values)
    if test == "filled":
        return f"({field.text} NOTNULL)", []
    if condition.anchor:
        own, (sql, values) = field.text if test == "is" else field.number, where([condition.anchor])
        edge = "max" if test == ">" else "min"
        compared = (
            f"{own} {test.replace('is', '=')} (SELECT {edge}({own}) FROM records WHERE {sql})"
        )
        return f"({compared} AND NOT coalesce({sql}, 0))", values * 2
    if test == "is":
        return f"({field.text} IN (SELECT value FROM json_each(?)))", [json.dumps(values)]
    if condition.other:
        return f"({field.number} {test} {condition.other.number})", []
    if periods := [_in_time(field, test, each) for each in values if isinstance(each, Period)]:
        either = " OR ".join(sql for sql, _ in periods)
        return f"({either})", [value for _, own in periods for value in own]
    marks = {"between": "BETWEEN ? AND ?", "=": f"IN ({', '.join('?' * len(values))})"}
    return f"({field.number} {marks.get(test, f'{test} ?')})", values


def _in_time(field: Field, test: str, period: Period) -> tuple[str, list[object]]:
    day = field.number
    start: object = period.start
    end: object = period.end
    if not period.has_year:  # It holds in every year.
        day, start = f"strftime('%m-%d', {day})", f"{date_of(period.start):%m-%d}"
        end = f"{date_of(period.end - 1):%m-%d}~"
    if test == "in":
        return f"({day} >= ? AND {day} < ?)", [start, end]
    return f"({day} {'<' if '<' in test else '>='} ?)", [start if test in ("<", ">=") else end]
