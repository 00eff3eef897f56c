"""Says why a table gives no answer, and what it does have."""

from collections.abc import Iterator, Sequence

from ponder_retrieval.querying.fields import Field, Source
from ponder_retrieval.querying.leftovers import Leftovers
from ponder_retrieval.querying.periods import Period
from ponder_retrieval.querying.query import Query
from ponder_retrieval.querying.question import places
from ponder_retrieval.querying.readings import Reading
from ponder_retrieval.querying.views import View
from ponder_retrieval.querying.wording import operation_of
from ponder_retrieval.tables.dates import date_of

_MOST_COLUMNS, _MOST_VALUES = 16, 10
_UNLINKED = 0.3


def doubts_about(query: Query) -> list[str]:
    """Of the columns whose numbers or dates it needs. A year is plain even if its day is not."""
    tested = [c for c in query.tests if c.test not in ("is", "filled")]
    in_years = {c.field for c in tested if c.values and getattr(c.values[0], "years", None)}
    needed = [*(f for c in tested for f in (c.field, c.other) if f not in in_years), query.order]
    needed.append(query.group if query.group and query.group.part_of else None)
    if query.operation not in ("show", "distinct") or query.sides:
        needed.append(query.value)
    doubts = (each.column.doubt for each in needed if each and each.column.doubt)
    return [*dict.fromkeys(doubts), *_outside(query)]


def reason_against(reading: Reading) -> tuple[str, list[Source]]:
    """With any other tables that it tells of."""
    links, view = reading.candidate.links, reading.candidate.query.view
    question, used = links.question, reading.candidate.used
    unlinked = [
        at
        for at in places(question.content & ~used & ~links.titled)
        if max(links.valued[at], links.columned[at], links.about[at]) <= _UNLINKED
    ]
    strays = list(places(Leftovers(links).strays(reading.candidate.query.fields, used)))
    if not strays and (doubts := doubts_about(reading.candidate.query)):
        return doubts[0], []
    if misfits := [at for at in strays if at in links.misfits]:
        at = max(misfits, key=lambda at: links.misfits[at][0])
        field = links.misfits[at][1]
        said = f"“{question.words[at]}” among the values of {field.name}: {_values_of(field)}"
        return said, [field.source]
    if unlinked := strays or unlinked:
        return f"A column or a value for “{' '.join(question.words[at] for at in unlinked)}”", []
    if reading.rival:
        one, other = (_said(each.candidate.query, view) for each in (reading, reading.rival))
        return f"Which is meant: {one}, or {other}", reading.rival.candidate.query.sources
    return f"A query that surely fits. The closest is {operation_of(reading.candidate.query)}", []


def _said(query: Query, own: View) -> str:
    return operation_of(query) + f" in {query.view.source.name}" * (query.view is not own)


def _outside(query: Query) -> Iterator[str]:
    """No rows in a year that the table does not reach is no count of none."""
    for condition in (each for each in query.tests if each.values and not each.negated):
        field, first = condition.field, condition.values[0]
        least, most = field.column.least, field.column.most
        if (
            condition.test == "in"
            and isinstance(first, Period)
            and first.has_year
            and not field.lacks_years
        ):
            if first.end <= least or first.start > most:
                span = f"{date_of(least)} to {date_of(most)}"
                yield f"{first} in {field.name}, which runs from {span}"
        elif (
            condition.test == "="
            and field.flavour == "year"
            and not least <= float(str(first)) <= most
        ):
            yield f"{first:.0f} in {field.name}, which runs from {least:.0f} to {most:.0f}"


def columns_of(view: View) -> str:
    names = [column.name for column in view.sheet.table.columns]
    return f"The columns of {view.source.name} are {_listed(names, len(names), _MOST_COLUMNS)}"


def _values_of(field: Field) -> str:
    return _listed(field.values, field.column.distinct, _MOST_VALUES)


def _listed(names: Sequence[str], count: int, most: int) -> str:
    return ", ".join(name[:40] for name in names[:most]) + f" and {count - most:,} more" * (
        count > most
    )
