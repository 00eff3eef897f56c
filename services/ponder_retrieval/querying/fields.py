"""A table as a query sees it: its own columns, and those that its ids lead to."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from ponder.text import STOP_WORDS, WORD, stem
from ponder.v1.tables_pb2 import COLUMN_KIND_DATE, COLUMN_KIND_NUMBER, COLUMN_KIND_TEXT, Column
from ponder_retrieval.querying.cues import MONEY
from ponder_retrieval.querying.question import plain
from ponder_retrieval.tables.dates import MONTHS, NO_YEAR, date_of
from ponder_retrieval.tables.numbers import CLOCK
from ponder_retrieval.tables.sheet import Sheet

MAX_LISTED_VALUES = 20_000
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z\d])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_RANK = re.compile(r"\b(?:rank\w*|pos|position|place|placing|finish\w*|seed|standing|peak)\b")
_ID = re.compile(r"\b(?:id|code|key|no|nr|num|number|sku|ref|zip|postal|phone|extension|index)$")
_KEY = re.compile(r"\b(?:id|code|key|sku|ref|zip|phone|extension|\w+ (?:no|number))$")
_CURRENCY = re.compile(r"[$¢-¥\u20a0-\u20bf]|USD|EUR|GBP")
_NAME = re.compile(r"\b(?:name|title|subject|description)\b")
_OWN_KIND = re.compile(r"\b(?:reports? to|manager|supervisor|boss|parent)\b")
_YES = frozenset({"1", "yes", "y", "true", "t", "x", "✓"})
_NO = frozenset({"0", "no", "n", "false", "f"})
_MONTH_NAME = f"rtrim(substr('{''.join(m.title().ljust(9) for m in MONTHS)}', 9 * {{}} - 8, 9))"
_DEEPEST = 2


def spoken(name: str) -> str:
    """`unitsInStock` is `units in stock`."""
    apart = _HUMP.sub(" ", name).replace("%", " percent ").replace("#", " number ")
    return " ".join(WORD.findall(plain(apart)))


@dataclass(eq=False)
class Source:
    """A table that this caller may read."""

    name: str
    title: str  # Words that say what it is about.
    sheet: Sheet
    descriptions: Mapping[str, str] = field(default_factory=dict)  # By a column's name.
    is_hit: bool = False

    def values(self, at: int) -> list[str]:
        """A column's, the commonest first. Empty where there are too many to list."""
        sheet, key = self.sheet, ("values", at)
        if key not in sheet.derived:
            listed = sheet.table.columns[at].distinct <= MAX_LISTED_VALUES
            sql = f"SELECT t{at} FROM records WHERE t{at} NOTNULL GROUP BY 1 ORDER BY -count(*)"
            sheet.derived[key] = [text for (text,) in sheet.run(sql)] if listed else []
        values: list[str] = sheet.derived[key]
        return values


@dataclass(eq=False)
class Field:
    name: str
    column: Column
    source: Source
    at: int | None  # Its place in its table, unless it is worked out from others.
    # In SQL, over the records of the table that is asked.
    text: str
    number: str | None
    via: "Field | None" = None  # The id that leads to its table.
    part_of: "Field | None" = None  # The date of which it is the year or the month.
    is_label: bool = False  # It names its table's rows.
    leads_on: bool = False

    @cached_property
    def said(self) -> str:
        """In words, for a model to read. A label stands for the id that leads to it."""
        if self.via and self.is_label:
            return re.sub(r" (?:id|code|key)$", "", self.via.said)
        return spoken(self.name.rpartition(" › ")[2]) or self.name

    @cached_property
    def stems(self) -> list[str]:
        words = self.said.split()
        return list(map(stem, [word for word in words if word not in STOP_WORDS] or words))

    @cached_property
    def description(self) -> str:
        return self.source.descriptions.get(self.column.name, "")

    @cached_property
    def values(self) -> list[str]:
        return [] if self.at is None else self.source.values(self.at)

    @cached_property
    def yeses(self) -> tuple[str, ...]:
        """Its ways of saying yes, if it says little but yes or no."""
        few = self.values if self.column.distinct <= 4 else []
        others = [value for value in few if value.lower() not in _YES | _NO]
        is_flag = not others or (others == few[2:3] and not self.is_numeric)
        return tuple(value for value in few if is_flag and value.lower() in _YES)

    @cached_property
    def noes(self) -> tuple[str, ...]:
        return tuple(value for value in self.values[:4] if value.lower() in _NO)

    @cached_property
    def sign(self) -> str:
        """`$` for any money, `%`, or nothing."""
        unit = (self.column.prefix + self.column.suffix).strip()
        if self.flavour != "amount":
            return ""
        if unit == "%" or "percent" in self.said:
            return "%"
        is_a_bill = "total" in self.stems and self.column.decimals == 2
        return "$" if _CURRENCY.search(unit) or MONEY.intersection(self.stems) or is_a_bill else ""

    @cached_property
    def is_ascending(self) -> bool:
        """Whether its table is in its order, so that its last row is its latest."""
        derived, key = self.source.sheet.derived, ("ascending", self.at)
        if key not in derived:
            sql = f"SELECT {self.number} FROM records WHERE {self.number} NOTNULL LIMIT 5000"
            values = self.source.sheet.run(sql)
            derived[key] = values == sorted(values) or self.lacks_years
        return bool(derived[key])

    @cached_property
    def flavour(self) -> str:
        column, whole = self.column, self.column.decimals == 0
        if column.kind == COLUMN_KIND_DATE:
            return "date"
        years = whole and column.least >= 1500 and column.most <= 2100 and not column.prefix
        if self.number and years and column.most - column.least < 400:
            return "year"
        if self.yeses:
            return "flag"
        if self.number and _RANK.search(self.said) and column.least >= 1 and column.most < 5000:
            return "rank"
        if column.kind == COLUMN_KIND_TEXT:
            return "mixed" if self.number else "text"
        if column.suffix == CLOCK:
            return "clock"
        counted = self.is_unique and column.most - column.least + 1 == column.filled > 3
        return "id" if whole and (counted or _ID.search(self.said)) else "amount"

    @cached_property
    def is_key(self) -> bool:
        """Its numbers only name things, so none is more than another."""
        return self.flavour == "id" and bool(_KEY.search(self.said)) and self.said != "number"

    @cached_property
    def is_measure(self) -> bool:
        return self.flavour in ("amount", "mixed", "rank", "clock", "id") and not self.is_key

    @property
    def is_category(self) -> bool:
        return self.flavour != "amount" or (self.column.distinct <= 12 and not self.column.decimals)

    @property
    def lacks_years(self) -> bool:
        return self.flavour == "date" and date_of(self.column.least).year == NO_YEAR

    @cached_property
    def is_unique(self) -> bool:
        return self.column.distinct == self.column.filled > 0

    @property
    def repeats(self) -> bool:
        """Each of its names has several rows."""
        is_names = self.flavour == "text" and not self.part_of
        return is_names and 2 * self.column.distinct <= self.column.filled

    @property
    def is_numeric(self) -> bool:
        return self.column.kind == COLUMN_KIND_NUMBER

    @property
    def ids(self) -> list["Field"]:
        """Those that lead to its table."""
        return [*self.via.ids, self.via] if self.via else []

    @property
    def hops(self) -> int:
        return len(self.ids)


class View:
    def __init__(self, source: Source, others: Sequence[Source] = ()) -> None:
        self.source, self.sheet, self.row_count = source, source.sheet, source.sheet.table.row_count
        self.stems = set(map(stem, spoken(source.title).split()))
        self.own = _fields_of(source)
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


def _fields_of(source: Source) -> list[Field]:
    fields = [
        Field(column.name, column, source, at, f"t{at}", f"n{at}" if column.measured else None)
        for at, column in enumerate(source.sheet.table.columns)
    ]
    named = {each.said.replace(" ", ""): each for each in fields}
    first = named.get("firstname") or named.get("givenname")
    last = named.get("lastname") or named.get("surname") or named.get("familyname")
    if first and last:
        whole = f"trim(coalesce({first.text}, '') || ' ' || coalesce({last.text}, ''))"
        fields.append(Field("name", last.column, source, None, whole, None, is_label=True))
    else:
        max(fields, key=_fitness_as_label).is_label = True
    dates = [each for each in fields if each.flavour == "date"]
    return [*fields, *(part for each in dates for part in _parts_of(each))]


def _fitness_as_label(field: Field) -> float:
    column, rows = field.column, max(1, field.source.sheet.table.row_count)
    is_words = (
        field.flavour in ("text", "mixed") and not _ID.search(field.said) and column.width < 70
    )
    variety = column.distinct / rows
    named = bool(_NAME.search(field.said))
    return (is_words + 0.2 * named) * (0.3 + variety) + 0.3 * variety - 0.06 * (field.at or 0)


def _parts_of(date: Field) -> Iterator[Field]:
    first, last = date_of(date.column.least), date_of(date.column.most)
    year, month = (f"CAST(strftime('{part}', {date.number}) AS INTEGER)" for part in ("%Y", "%m"))
    if first.year != NO_YEAR:
        column = Column(kind=COLUMN_KIND_NUMBER, least=first.year, most=last.year)
        column.distinct, column.filled = last.year - first.year + 1, date.column.filled
        yield Field("year", column, date.source, None, f"({year} || '')", year, part_of=date)
    text = _MONTH_NAME.format(month) + (f" || ' ' || {year}" if first.year != last.year else "")
    column = Column(kind=COLUMN_KIND_TEXT, distinct=12, filled=date.column.filled)
    column.MergeFrom(Column(doubt=date.column.doubt or None))
    yield Field("month", column, date.source, None, f"({text})", None, part_of=date)


def _target_of(via: Field, others: Sequence[Source]) -> tuple[Field, list[Field]] | None:
    """The column of another table that has each of its ids once, and all that table's fields."""
    is_unnamed = via.said.startswith("column ")
    if (
        via.at is None
        or is_unnamed
        or via.flavour in ("date", "year", "flag")
        or via.column.decimals
    ):
        return None
    for other in others:
        theirs = _fields_of(other) if _may_lead_to(via, other) else []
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
    if via.is_numeric and not _ID.search(via.said) and via.stems != key.stems:
        return via.stems == list(map(stem, spoken(key.source.name).split()))[-len(via.stems) :]
    about = set(via.stems) - {"id", "code", "key", "no", "number", "name"}
    theirs = {*key.stems, *map(stem, spoken(key.source.name).split())}
    # Words that are nearly all another table's keys are so by no chance, as numbers may be.
    in_words = not via.is_numeric and via.column.distinct > 4 and not via.is_unique
    return bool(about & theirs and (not via.is_numeric or key.flavour == "id")) or in_words
