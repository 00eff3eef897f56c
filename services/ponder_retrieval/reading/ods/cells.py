"""Fills a sheet from its columns and rows, each of which may stand for many that are alike."""

import re
from typing import Any

from ponder_retrieval.reading.draft import Draft
from ponder_retrieval.reading.limits import check_length
from ponder_retrieval.reading.ods.words import Words
from ponder_retrieval.reading.office.blocks import plain
from ponder_retrieval.reading.office.elements import attribute, integer, name_of
from ponder_retrieval.reading.opendocument.shapes import is_shape
from ponder_retrieval.reading.workbooks.sheet import (
    MAX_COLUMNS,
    Sheet,
    check_place,
    warn_of_unsaved,
)
from ponder_retrieval.reading.workbooks.styles import Style, number_in

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_PARAGRAPH = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}p"
# People hide all the blank rows beneath a table, and those need not be listed.
_MOST_BLANK_ROWS_HIDDEN = 100


class SheetReader:
    def __init__(self, draft: Draft, name: str, words: Words) -> None:
        self.sheet = Sheet(name)
        self._draft, self._words = draft, words
        self._column_styles: list[str] = []
        self._down = 0

    def add(self, element: Any) -> None:
        match name_of(element):
            case "table-row":
                self._add_rows(element)
            case "table-column":
                self._add_columns(element)
            case "shapes":
                self.sheet.drawn += self._words.blocks(element)

    def _add_columns(self, column: Any) -> None:
        start = len(self._column_styles)
        count = min(_count(column, "number-columns-repeated"), MAX_COLUMNS - start)
        self._column_styles += [column.get(_TABLE + "default-cell-style-name", "")] * count
        if column.get(_TABLE + "visibility") == "collapse":
            self.sheet.grid.hidden_columns.update(range(start, start + count))

    def _add_rows(self, row: Any) -> None:
        grid = self.sheet.grid
        texts, bold = self._texts(row)
        rows = range(self._down, self._down + _count(row, "number-rows-repeated"))
        self._down = rows.stop
        if texts:
            check_place(rows.stop - 1, 0)
            check_length(len(rows) * len(" | ".join(["", *texts])))
            for down in rows:
                grid.put_row(down, texts)
            grid.marked_rows.update(rows if bold else ())
        # Those that a filter hides are marked otherwise, and are still the table's.
        if row.get(_TABLE + "visibility") == "collapse":
            grid.hidden_rows.update(rows if texts else rows[:_MOST_BLANK_ROWS_HIDDEN])

    def _texts(self, row: Any) -> tuple[list[str], bool]:
        """And whether they are all in bold."""
        texts: list[str] = []
        across, bold = 0, True
        usual = row.get(_TABLE + "default-cell-style-name")
        for cell in row:
            settings = dict(cell.items())
            count = max(integer(settings.get(_TABLE + "number-columns-repeated", "1")), 1)
            name = settings.get(_TABLE + "style-name") or usual or self._style_of_column(across)
            style = self._words.style(name)
            if cell.tag == _TABLE + "table-cell" and (text := self._shown(cell, style, across)):
                check_place(0, across + count - 1)
                texts += [""] * (across - len(texts)) + [text] * count
                bold = bold and style.bold
            if (
                _TABLE + "number-columns-spanned" in settings
                or _TABLE + "number-rows-spanned" in settings
            ):
                self._merge(cell, across)
            across += count
        return texts, bold

    def _style_of_column(self, across: int) -> str:
        return self._column_styles[across] if across < len(self._column_styles) else ""

    def _merge(self, cell: Any, across: int) -> None:
        rows = range(self._down, self._down + _count(cell, "number-rows-spanned"))
        columns = range(across, across + _count(cell, "number-columns-spanned"))
        if len(rows) > 1 or len(columns) > 1:
            self.sheet.grid.merge(rows, columns)

    def _shown(self, cell: Any, style: Style, across: int) -> str:
        only = cell[0] if len(cell) == 1 else cell
        if only.tag == _PARAGRAPH and not len(only):
            return style.show(only.text or "", self._draft)
        if cell.find(_PARAGRAPH) is None:
            text = style.show(self._saved_value(cell), self._draft)
        else:
            text = self._words.of(cell, style.look)
        for inner in cell:
            if name_of(inner) == "annotation":
                self.sheet.comments[self._down, across] = plain(self._words.blocks(inner))
            elif name_of(inner) == "control":  # A tick means something only in its row.
                text = f"{text} {plain(self._words.blocks([inner]))}"
            elif is_shape(inner):
                self.sheet.drawn += self._words.blocks([inner])
        return text

    def _saved_value(self, cell: Any) -> float | str:
        """Programs that export leave it to LibreOffice to put a value into words."""
        kind = attribute(cell, "", "value-type")
        if saved := attribute(cell, "", f"{kind}-value"):
            return _in_words(kind, saved)
        if saved := attribute(cell, "", "value"):
            code = "0.00%" if kind == "percentage" else ""
            number = Style(code).show(number_in(saved), self._draft)
            return f"{number} {attribute(cell, '', 'currency')}".strip()
        if (formula := cell.get(_TABLE + "formula")) and kind != "string":
            warn_of_unsaved(self._draft)
            return re.sub(r"^\w+:|\[\.?|\]|(?<=:)\.", "", formula)
        return ""


def _in_words(kind: str, saved: str) -> str:
    if kind == "time" and (span := re.fullmatch(r"(-?)PT(\d+)H(\d+)M([\d.]+)S", saved)):
        return "{}{}:{:0>2}:{:0>2}".format(*span.groups())
    if kind == "date":
        return saved.removesuffix("T00:00:00").replace("T", " ")
    return saved.upper() if kind == "boolean" else saved


def _count(element: Any, name: str) -> int:
    return max(integer(element.get(_TABLE + name, "1")), 1)
