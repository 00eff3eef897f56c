"""Shows how a result was got: its rows under their header, and the figures to check it by."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ponder.v1 import evidence_pb2 as pb
from ponder.v1.documents_pb2 import BLOCK_KIND_ROW, Block, Blocks, Passage
from ponder.v1.tables_pb2 import CHART_BARS, CHART_LINE
from ponder_retrieval.library.passages import passage_id
from ponder_retrieval.querying.engine import Result, where
from ponder_retrieval.querying.fields import Field, Source
from ponder_retrieval.querying.figures import figure_of
from ponder_retrieval.querying.query import Query
from ponder_retrieval.querying.wording import measure_of, operation_of
from ponder_retrieval.tables.finding import Found
from ponder_retrieval.tables.sheet import Record, in_lower_case

_MOST_LISTED, _MOST_SAMPLED, _LEAST_RANKED = 30, 5, 5
_MOST_IN_A_SHORT_ANSWER = 10
# In characters: the names and cells of one row that is shown whole, and one cell.
_ROOM, _WIDEST_CELL = 420, 60
_AGGREGATES = {
    "count": pb.AGGREGATE_COUNT,
    "distinct": pb.AGGREGATE_DISTINCT,
    "sum": pb.AGGREGATE_SUM,
    "mean": pb.AGGREGATE_MEAN,
    "least": pb.AGGREGATE_LEAST,
    "show": pb.AGGREGATE_LEAST,  # Of one row.
    "most": pb.AGGREGATE_MOST,
    "spread": pb.AGGREGATE_SPREAD,
}


class Showing:
    def __init__(self, query: Query, found: Mapping[Source, Found]) -> None:
        self.tabulation = pb.Tabulation(in_sheet=query.view.sheet.table.is_sheet)
        self._query, self._view, self._found = query, query.view, found
        self._numbers: dict[tuple[Source, int], int] = {}

    def show(self, result: Result) -> pb.Tabulation:
        query, shown = self._query, self.tabulation
        count = f"{result.row_count:,} row{'s' * (result.row_count != 1)}"
        is_ranked = query.order and result.row_count > 1
        shown.working.operation = f"{operation_of(query)}, {'of ' * bool(is_ranked)}{count}"
        is_whole = query.limit or query.operation != "show" or result.row_count == len(result.rows)
        if is_whole and not query.is_breakdown and len(result.answers) <= _MOST_IN_A_SHORT_ANSWER:
            shown.short_answer = ", ".join(result.answers)
        if result.groups:
            self._show_groups(result)
        else:
            self._show_rows(result)
        shown.figures.extend(self._figures(result))
        if result.unmeasured and query.value:
            shown.notes.append(
                f"Left out: {result.unmeasured:,} whose {query.value.name} is no number"
            )
        if result.is_tied:
            shown.notes.append("They tie")
        self.cite_tables(query.sources)
        return shown

    def cite_tables(self, sources: Sequence[Source]) -> None:
        """So that a run that speaks of a table is hidden with it, even if no row was found."""
        for source in sources:
            if all(source is not cited for cited, _ in self._numbers):
                self._number(source, source.sheet.records("rowid = ?", [1])[0])

    def _show_rows(self, result: Result) -> None:
        query, view, working = self._query, self._view, self.tabulation.working
        ids = result.rows[:_MOST_LISTED]
        working.row_count = len(result.rows) if query.limit else result.row_count
        if query.operation != "show":
            sql, values = where(query.conditions)
            measured = query.value and (query.value.number or query.value.text)
            sample = f"SELECT rowid FROM records WHERE {sql} AND {measured or 1} NOTNULL LIMIT ?"
            ids = [row for (row,) in view.run(sample, [*values, _MOST_SAMPLED])]
        fields = list(dict.fromkeys(f.part_of or f for f in [view.label, *query.fields]))
        if len(ids) == 1 and query.operation == "show":
            fields = self._with_the_rest(fields, ids[0])
        self._head([field.name for field in fields], [field.is_numeric for field in fields])
        charted = (
            query.order if ids[1:] and query.order and query.order.flavour == "amount" else None
        )
        for row in ids:
            *cells, value = self._select(
                [*(f.text for f in fields), charted.number if charted else None], row
            )
            added = working.rows.add(
                cells=[cell or "" for cell in cells], citations=self._cite(row, fields)
            )
            if charted and query.value:
                named = view.label if query.value is charted else query.value
                working.chart, added.value = CHART_BARS, value
                added.label = self._select([named.text], row)[0] or ""

    def _with_the_rest(self, fields: Sequence[Field], row: int) -> list[Field]:
        """One row is shown with as many of its other cells as fit, in the table's order."""
        own = [field for field in self._view.own if field.at is not None]
        room, chosen = _ROOM, set(fields)
        for field, cell in zip(own, self._select([field.text for field in own], row), strict=True):
            if (
                cell
                and len(cell) <= _WIDEST_CELL
                and (room := room - len(cell + field.name) - 12) > 0
            ):
                chosen.add(field)
        return [
            *(f for f in own if f in chosen),
            *(f for f in fields if f not in own and not (f.is_label and not f.via)),
        ]

    def _show_groups(self, result: Result) -> None:
        query, working = self._query, self.tabulation.working
        by = query.sides[0].field if query.sides else query.group
        assert by is not None
        count = max(query.skip + len(result.answers), _LEAST_RANKED)
        groups = result.groups[: min(count, _MOST_LISTED)]
        counted = query.operation not in ("count", "show")
        self._head([by.name, measure_of(query), *["rows"] * counted], [False, True, counted])
        working.row_count = len(result.groups)
        if not (query.value and query.value.is_time):
            working.chart = CHART_LINE if query.is_series else CHART_BARS
        for group in groups:
            cells = [group.name, self._said(group.value), *[f"{group.row_count:,}"] * counted]
            citations = self._cite(group.first, query.fields)
            working.rows.add(cells=cells, citations=citations, label=group.name, value=group.value)

    def _head(self, names: Sequence[str], numeric: Sequence[bool]) -> None:
        self.tabulation.working.columns.extend(names)
        self.tabulation.numeric_columns.extend(at for at, is_so in enumerate(numeric) if is_so)

    def _said(self, value: float) -> str:
        query = self._query
        return figure_of(
            value, None if query.operation == "distinct" else query.value, query.operation
        )

    def _figures(self, result: Result) -> Iterator[pb.Figure]:
        """Their operands are fetched afresh, row by row, for another program to add up."""
        query = self._query

        def figure(operands: list[float], value: float) -> pb.Figure:
            aggregate, said = _AGGREGATES[query.operation], self._said(value)
            return pb.Figure(aggregate=aggregate, operands=operands, value=value, said=said)

        if query.sides:
            for side, group in zip(query.sides, result.groups, strict=True):
                one_side = query._replace(conditions=(*query.conditions, side))
                yield figure(self._operands(one_side)[""], group.value)
            gap = pb.Figure(aggregate=pb.AGGREGATE_SPREAD, value=result.number or 0)
            gap.operands.extend(group.value for group in result.groups)
            gap.said = result.answers[0]
            yield gap
        elif query.group:
            by_group = self._operands(query)
            for group in result.groups[: len(self.tabulation.working.rows)]:
                yield figure(by_group[group.name.lower()], group.value)
        elif query.operation != "show":
            yield figure(self._operands(query)[""], result.number or 0)
        elif query.order and query.order is not self._view.place and not query.skip:
            extreme = pb.AGGREGATE_MOST if query.descending else pb.AGGREGATE_LEAST
            operands = self._operands(query._replace(value=query.order))[""]
            [value] = self._select([query.order.number], result.rows[0])
            yield pb.Figure(aggregate=extreme, operands=operands, value=value)

    def _operands(self, query: Query) -> defaultdict[str, list[float]]:
        """By group. A count's are the rows' places, and a text stands for itself by a number."""
        value, (sql, values) = query.value, where(query.conditions)
        is_text = query.operation == "distinct"
        operand = (in_lower_case(value.text) if is_text else value.number) if value else "rowid"
        key = in_lower_case(query.group.text) if query.group else "''"
        found, codes = defaultdict[str, list[float]](list), dict[str, int]()
        selected = f"SELECT {key}, {operand} FROM records WHERE {sql} AND {operand} NOTNULL"
        for group, each in self._view.run(selected, values):
            found[group].append(codes.setdefault(each, len(codes)) if is_text else each)
        return found

    def _select(self, expressions: Sequence[str | None], row: int) -> Sequence[Any]:
        listed = ", ".join(expression or "NULL" for expression in expressions)
        cells: Sequence[Any] = self._view.run(
            f"SELECT {listed} FROM records WHERE rowid = ?", [row]
        )[0]
        return cells

    def _cite(self, row: int, fields: Sequence[Field]) -> list[int]:
        """The row, and those of other tables that these fields of it are from."""
        view = self._view
        records = [(view.source, each) for each in view.sheet.records("rowid = ?", [row])]
        for via in dict.fromkeys(via for field in fields for via in field.ids):
            key = view.keys[via]
            reached = key.source.sheet.records(f"{key.text} = ?", self._select([via.text], row))
            records += [(key.source, each) for each in reached[:1]]
        return [self._number(source, record) for source, record in records]

    def _number(self, source: Source, record: Record) -> int:
        if (source, record.start) not in self._numbers:
            self.tabulation.rows.append(_passage_of(self._found[source], record))
            self._numbers[source, record.start] = len(self.tabulation.rows)
        return self._numbers[source, record.start]


def _passage_of(found: Found, record: Record) -> Passage:
    document = found.document
    return Passage(
        id=passage_id(found.version, "row", record.start),
        document_id=document.id,
        collection=document.collection,
        title=document.title,
        text=record.line,
        start=record.start,
        end=record.end,
        row=record.number,
        page=_page_of(found, record),
        section=found.table.section or None,
        source=document.source or None,
        url=document.url or None,
        source_type=document.source_type,
        date=document.date or None,
        metadata=document.metadata or None,
        blocks=Blocks(values=[Block(start=record.start, end=record.end, kind=BLOCK_KIND_ROW)]),
    )


def _page_of(found: Found, record: Record) -> int | None:
    return max(
        (page for page, start in found.table.pages.items() if start <= record.start), default=None
    )
