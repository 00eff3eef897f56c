"""Fills a sheet's grid with what each of its cells shows."""

import math
from functools import cache, cached_property
from itertools import compress, count
from typing import Any

from ponder_retrieval.reading.draft import Draft
from ponder_retrieval.reading.office.elements import attribute, child, integer, is_true, name_of
from ponder_retrieval.reading.office.package import Package
from ponder_retrieval.reading.workbooks.sheet import (
    MAX_COLUMNS,
    Sheet,
    area_of,
    check_place,
    column_of,
    warn_of_unsaved,
)
from ponder_retrieval.reading.workbooks.streaming import elements_in
from ponder_retrieval.reading.workbooks.styles import Style, days_in, number_in
from ponder_retrieval.reading.xlsx import formulas
from ponder_retrieval.reading.xlsx.styles import styles_in, text_in, unescaped

_column_of = cache(column_of)
_UNSTYLED = Style()


class CellReader:
    def __init__(self, draft: Draft, package: Package, book: Any, content: bytes) -> None:
        self._draft, self._package, self._content = draft, package, content
        main = package.main_part()
        date1904 = is_true(attribute(book, "workbookPr", "date1904"))
        self._styles = {"": Style(date1904=date1904)}
        for root in package.related_xml(main, "styles"):
            self._styles |= styles_in(root, date1904=date1904)
        self._strings = [
            text_in(item)
            for part in package.related_parts(main, "sharedStrings")
            for item in elements_in(package.open(part), "si")
        ]
        # Libraries that cannot compute save a 0, and ask Excel to compute as it opens the file.
        asks_to_compute = is_true(attribute(book, "calcPr", "fullCalcOnLoad"))
        self._no_values = ("", "0", "0.0") if asks_to_compute else ("",)

    def fill(self, sheet: Sheet, part: str) -> None:
        grid, down = sheet.grid, -1
        hidden = bytearray(MAX_COLUMNS + 1)  # By a column's number, from 1.
        stream = self._package.open(part)
        for element in elements_in(stream, "row", "col", "mergeCell", "autoFilter"):
            match name_of(element):
                case "row" if name_of(element.getparent()) == "sheetData":
                    down = integer(element.get("r", ""), down + 2) - 1
                    self._add_row(sheet, down, element)
                case "col" if _is_hidden(element, "width"):
                    first, last = (integer(element.get(end, "")) for end in ("min", "max"))
                    hidden[first : last + 1] = b"\1" * len(hidden[first : last + 1])
                case "mergeCell":
                    grid.merge(*area_of(element.get("ref", "")))
                case "autoFilter" if name_of(element.getparent()) == "worksheet":
                    _apply_filter(sheet, element)
        grid.hidden_columns.update(compress(count(), hidden[1:]))
        for table in self._package.related_xml(part, "table"):
            if table.get("headerRowCount") != "0":
                grid.marked_rows.add(area_of(table.get("ref", ""))[0].start)
            if (buttons := child(table, "autoFilter")) is not None:
                _apply_filter(sheet, buttons)

    def _add_row(self, sheet: Sheet, down: int, row: Any) -> None:
        texts: list[str] = []
        across, bold = -1, True
        for cell in row:
            place = cell.get("r")
            across = _column_of(place.rstrip("0123456789")) if place else across + 1
            if not len(cell):
                continue
            style = self._styles.get(cell.get("s", ""), _UNSTYLED)
            if text := self._shown(cell, style, (sheet.name, down, across)):
                if across != len(texts):
                    texts += [""] * (across - len(texts))
                texts[across : across + 1] = [text]
                bold = bold and style.bold
        if _is_hidden(row, "ht"):
            sheet.grid.hidden_rows.add(down)
        if texts:
            check_place(down, across)
            sheet.grid.put_row(down, texts)
            if bold:
                sheet.grid.marked_rows.add(down)

    def _shown(self, cell: Any, style: Style, place: formulas.Place) -> str:
        kind, first = cell.get("t"), cell[0]
        if kind == "inlineStr" and (inline := child(cell, "is")) is not None:
            return style.show(text_in(inline), self._draft)
        saved = (first.text if first.tag.endswith("v") else cell.findtext("{*}v")) or ""
        if first.tag.endswith("f") and saved in self._no_values and _awaits_value(cell):
            return self._computed(first.text, style, place)
        if not saved:
            return ""
        match kind:
            case None | "n":
                return style.show(number_in(saved), self._draft)
            case "s":
                return style.show(self._strings[int(saved)], self._draft)
            case "b":
                return style.show("TRUE" if is_true(saved) else "FALSE", self._draft)
            case "d" if style.format_code:
                return style.show(days_in(saved, date1904=style.date1904), self._draft)
            case "e" if cell.get("vm") and saved == "#VALUE!":  # What older programs show for one.
                self._draft.leave_out("picture")
                return ""
        return style.show(unescaped(saved), self._draft)

    def _computed(self, formula: str | None, style: Style, place: formulas.Place) -> str:
        if (value := self._results.get(place)) is None:
            warn_of_unsaved(self._draft)
            return f"={formula.removeprefix('=')}" if formula else ""
        self._draft.warn("Some formulas have no saved value, so Ponder computed them.")
        return style.show(value, self._draft)

    @cached_property
    def _results(self) -> dict[formulas.Place, float | str]:
        return formulas.results_in(self._content)


def _awaits_value(cell: Any) -> bool:
    """Not if its result was saved as text, which may well be empty."""
    return cell.get("t") not in ("str", "s") or child(cell, "v") is None


def _is_hidden(line: Any, size: str) -> bool:
    return is_true(line.get("hidden", "")) or (line.get(size) == "0" and _is_sized(line))


def _is_sized(line: Any) -> bool:
    return is_true(line.get("customHeight") or line.get("customWidth", ""))


def _apply_filter(sheet: Sheet, buttons: Any) -> None:
    """The rows that it hides are still the table's."""
    rows, _ = area_of(buttons.get("ref", ""))
    if rows:
        sheet.grid.marked_rows.add(rows.start)
    if any(map(len, buttons.iterchildren("{*}filterColumn"))):
        # Some programs give only the header's row, and leave Excel to find the rest.
        last = rows.stop if len(rows) > 1 else math.inf
        sheet.grid.hidden_rows -= {n for n in sheet.grid.hidden_rows if rows.start < n < last}
