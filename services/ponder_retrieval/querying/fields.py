"""A table's columns as a query sees them: what each is called, and what sort of thing it holds."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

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
_YES = frozenset({"1", "yes", "y", "true", "t", "x", "✓"})
_NO = frozenset({"0", "no", "n", "false", "f"})
_MONTH_NAME = f"rtrim(substr('{''.join(m.title().ljust(9) for m in MONTHS)}', 9 * {{}} - 8, 9))"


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
        if self.sheet.table.columns[at].distinct > MAX_LISTED_VALUES:
            return []
        sql = f"SELECT t{at} FROM records WHERE t{at} NOTNULL GROUP BY 1 ORDER BY -count(*)"
        return self.sheet.once(("values", at), lambda: [text for (text,) in self.sheet.run(sql)])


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
        sheet = self.source.sheet

        def is_sorted() -> bool:
            sql = f"SELECT {self.number} FROM records WHERE {self.number} NOTNULL LIMIT 5000"
            values = sheet.run(sql)
            return values == sorted(values)

        return self.lacks_years or sheet.once(("ascending", self.at), is_sorted)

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
        return "id" if whole and (counted or self.is_named_as_an_id) else "amount"

    @property
    def is_named_as_an_id(self) -> bool:
        return bool(_ID.search(self.said))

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
    def is_time(self) -> bool:
        return self.flavour in ("date", "year")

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


def fields_of(source: Source) -> list[Field]:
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
        field.flavour in ("text", "mixed") and not field.is_named_as_an_id and column.width < 70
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
