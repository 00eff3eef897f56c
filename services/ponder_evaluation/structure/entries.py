"""Looks a thing up where it has an entry of its own: a table's row, an item or a section.

The reader knows prose only, and gives one row's value for another's.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ponder.text import fold, heading_of, terms
from ponder.text.literals import literals
from ponder.v1.documents_pb2 import Passage
from ponder.v1.evidence_pb2 import AnswerSpan
from ponder_evaluation.structure.units import Unit, header_of, plain, units_of

_CELL = re.compile(r"(?<=\|)(?:\\\||[^|])*(?=\|)")
_ITEM_LABEL = re.compile(r"[-*+] +\**(`[^`]+`|[\w-]+(?=\**:))")
_FIELD = re.compile(r"(?:[-*+] +)?\**([A-Za-z][\w ]{0,30})\**:\** +(\S.*)")
_HAS_FIELDS = re.compile(rf"^ *(?:\||{_FIELD.pattern})", re.M)
# Words that a question may add, and still ask for nothing but the entry.
_FRAME = frozenset(terms("value setting option flag variable parameter mean used explain"))


@dataclass(frozen=True)
class _Entry:
    label: str
    units: list[Unit]


def entry_asked_about(passage: Passage, question: str) -> list[Unit]:
    """The entry whose value the question asks for, or of the identifier that it asks about."""
    for entry, rest in _named_entries(passage, question):
        said = set(terms(" ".join(unit.text for unit in entry.units)))
        if _value(entry, rest) or (literals(question) and rest <= said):
            return entry.units
    return []


def stated_value(passage: Passage, question: str) -> AnswerSpan | None:
    """For "the default of PORT", the cell under "Default" in PORT's row, or its "Default:" line."""
    if not _HAS_FIELDS.search(passage.text):
        return None
    values = (_value(entry, rest) for entry, rest in _named_entries(passage, question))
    return next(filter(None, values), None)


def _named_entries(passage: Passage, question: str) -> Iterator[tuple[_Entry, set[str]]]:
    """Each with the terms that the question has beyond its name."""
    asked, exact = set(terms(question)), literals(question)
    for entry in _entries(passage):
        if exact:
            named = all(literal.is_in(fold(entry.label)) for literal in exact)
            named &= entry.units[0].is_row or set(terms(entry.label)) <= asked
        else:
            named = set() < set(terms(entry.label)) <= asked
        if named:
            yield entry, asked - set(terms(entry.label)) - _FRAME


def _entries(passage: Passage) -> Iterator[_Entry]:
    units = units_of(passage)
    if units and passage.section:
        yield _Entry(passage.section.rpartition(" > ")[2], units)
    for at, unit in enumerate(units):
        if unit.is_row:
            first = _CELL.findall(unit.text)[0].strip()
            yield _Entry(field[2] if (field := _FIELD.fullmatch(first)) else first, [unit])
        elif not unit.is_code and (item := _ITEM_LABEL.match(unit.text)):
            last = at
            while last + 1 < len(units) and units[last].runs_into(units[last + 1]):
                last += 1
            yield _Entry(item[1], units[at : last + 1])


def _value(entry: _Entry, rest: set[str]) -> AnswerSpan | None:
    """That of the field whose name is all that is left of the question, but for the heading."""
    passage = entry.units[0].passage
    headed = set(terms(heading_of(passage.title, passage.section)))
    for name, start, end in _fields(entry, rest):
        if set() < set(terms(name)) <= rest <= headed | set(terms(name)):
            return AnswerSpan(text=plain(passage.text[start:end]), start=start, end=end)
    return None


def _fields(entry: _Entry, rest: set[str]) -> Iterator[tuple[str, int, int]]:
    """Each one's name, and where its value is in the passage."""
    for unit in entry.units:
        if not unit.is_row:
            if not unit.is_code and (field := _FIELD.fullmatch(unit.text)):
                yield field[1], unit.start + field.start(2), unit.end
        elif len(entry.units) == 1:
            names = _CELL.findall(header_of(unit))
            if len(names) == 2 and set(terms(names[0])) == rest:
                names.reverse()  # "What does status 2 mean?" names the key's column.
            for column, cell in list(enumerate(_CELL.finditer(unit.text)))[1:]:
                value, end = cell[0].strip(), unit.start + cell.start() + len(cell[0].rstrip())
                if value and column < len(names):
                    yield names[column], end - len(value), end
                elif field := _FIELD.fullmatch(value):
                    yield field[1], end - len(field[2]), end
