"""A table as a query sees it: its own columns, and those that its ids lead to."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from ponder.text import stem
from ponder.v1.tables_pb2 import COLUMN_KIND_NUMBER, Column
from ponder_retrieval.querying.fields import Field, Source, fields_of, spoken

_OWN_KIND = re.compile(r"\b(?:reports? to|manager|supervisor|boss|parent)\b")
_DEEPEST = 2


class View:
    def __init__(self, source: Source, others: Sequence[Source] = ()) -> None:
        self.source, self.sheet, self.row_count = source, source.sheet, source.sheet.table.row_count
        self.stems = set(map(stem, spoken(source.title).split()))
        self.own = fields_of(source)
        self.place = Field("row", Column(kind=COLUMN_KIND_NUMBER), source, None, "rowid", "rowid")
        self.keys: dict[Field, Field] = {}  # By id, the column of another table that it is in.
        self._followed: list[tuple[Field, str]] = []
        self._mappings: dict[int, dict[str, Any]] = {}
        self.fields = [*self.own, *self._joined(self.own, others)]
        amounts = [each for each in self.own if each.flavour == "amount"]
        self.largest_amount = max(amounts, key=lambda each: each.column.most, default=None)
        self.label = next((each for each in self.own if each.is_label), self.own[0])

    def run(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        for number in set(map(int, re.findall(r"follow\((\d+)", sql))) - self._mappings.keys():
            key, wanted = self._followed[number]
            pairs = key.source.sheet.run(f"SELECT {key.text}, {wanted} FROM records")
            self._mappings[number] = {text: value for text, value in pairs if text}
        follow = (lambda number, key: self._mappings[number].get(key)) if self._mappings else None
        return self.sheet.run(sql, values, follow)

    def _joined(self, fields: Sequence[Field], others: Sequence[Source]) -> Iterator[Field]:
        for via in fields:
            if via.hops == _DEEPEST or not (found := _target_of(via, others)):
                continue
            key, theirs = found
            self.keys[via] = key
            # A column that this table has too, as an order has its customer's city, is its own.
            had = [each.said for each in self.own if key.source is not self.source]
            wanted = (f for f in theirs if f.is_label or not (f.part_of or f.said in had))
            reached = [self._through(via, key, each) for each in wanted if each is not key]
            via.leads_on = any(each.is_label for each in reached)
            yield from reached
            if key.source is not via.source:
                yield from self._joined(reached, [o for o in others if o is not self.source])

    def _through(self, via: Field, key: Field, their: Field) -> Field:
        def follow(wanted: str) -> str:
            self._followed.append((key, wanted))
            return f"follow({len(self._followed) - 1}, {via.text})"

        name, number = f"{via.name} › {their.name}", their.number and follow(their.number)
        return replace(their, name=name, text=follow(their.text), number=number, via=via)


def is_dictionary(source: Source, others: Sequence[Source]) -> bool:
    """Its rows are another table's columns."""
    table = source.sheet.table
    names = {c.name for other in others if other is not source for c in other.sheet.table.columns}
    first = (source.values(at) for at in range(min(2, len(table.columns))) if table.row_count < 300)
    return any(2 * len(names.intersection(values)) > len(values) > 1 for values in first)


def _target_of(via: Field, others: Sequence[Source]) -> tuple[Field, list[Field]] | None:
    """The column of another table that has each of its ids once, and all that table's fields."""
    is_unnamed = via.said.startswith("column ")
    if via.at is None or is_unnamed or via.is_time or via.flavour == "flag" or via.column.decimals:
        return None
    for other in others:
        theirs = fields_of(other) if _may_lead_to(via, other) else []
        keys = (key for key in theirs[:3] if key.is_unique and _names_agree(via, key))
        for key in keys:
            ids, known = via.values[:200], set(key.values)
            if ids and (not known or sum(each in known for each in ids) >= 0.8 * len(ids)):
                return key, theirs
    return None


def _may_lead_to(via: Field, other: Source) -> bool:
    if other is via.source:
        return bool(_OWN_KIND.search(via.said)) and not via.via
    table = other.sheet.table
    is_own_key = via.is_unique and via.at == 0 and via.column.filled > table.row_count
    return not is_own_key and any(
        column.distinct == table.row_count >= via.column.distinct * 0.8
        for column in table.columns[:3]
    )


def _names_agree(via: Field, key: Field) -> bool:
    if key.source is via.source:
        return key.at == 0 and key.column is not via.column and key.column.kind == via.column.kind
    if via.is_numeric and not via.is_named_as_an_id and via.stems != key.stems:
        return via.stems == list(map(stem, spoken(key.source.name).split()))[-len(via.stems) :]
    about = set(via.stems) - {"id", "code", "key", "no", "number", "name"}
    theirs = {*key.stems, *map(stem, spoken(key.source.name).split())}
    # Words that are nearly all another table's keys are so by no chance, as numbers may be.
    in_words = not via.is_numeric and via.column.distinct > 4 and not via.is_unique
    return bool(about & theirs and (not via.is_numeric or key.flavour == "id")) or in_words
