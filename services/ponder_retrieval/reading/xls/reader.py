"""Reads a workbook of Excel 2003 or earlier. Each sheet is a section.

Charts, and hidden sheets, rows and columns, are only counted.
"""

import io
from itertools import pairwise
from typing import Any

import xlrd

from ponder.v1.documents_pb2 import Document
from ponder_retrieval.reading.dating.properties import with_noted_date
from ponder_retrieval.reading.disguises import read_as, workbook_format_in
from ponder_retrieval.reading.draft import Draft
from ponder_retrieval.reading.office.blocks import Paragraph
from ponder_retrieval.reading.office.line import PLAIN, Look
from ponder_retrieval.reading.workbooks.sheet import Sheet, warn_of_unsaved, write_sheet
from ponder_retrieval.reading.workbooks.styles import Run, Style, format_code, joined, look_of
from ponder_retrieval.reading.xls.container import dates_in, unlocked, workbook_in
from ponder_retrieval.reading.xls.records import Extras, Survey

_SHIFTS = {1: "^", 2: "_"}
_BOLD = 600
_UNSTYLED = Style()


def read(content: bytes) -> Document:
    if workbook_format_in(content) == "xls":
        content = unlocked(content)
    if (kind := workbook_format_in(content)) != "xls":
        return read_as(kind, content)
    survey, draft = Survey(workbook_in(content)), Draft()
    book = xlrd.open_workbook(
        file_contents=survey.mended(),
        logfile=io.StringIO(),
        formatting_info=True,
        on_demand=True,
        ragged_rows=True,
    )
    cells = _CellReader(draft, book)
    draft.leave_out("chart", survey.chart_sheets)
    if survey.lacks_results:
        warn_of_unsaved(draft)
    for number in range(book.nsheets):
        source = book.sheet_by_index(number)
        if source.visibility:
            draft.leave_out("hidden sheet")
        else:
            write_sheet(draft, cells.sheet(source, survey.extras_of(number)))
        book.unload_sheet(number)
    return with_noted_date(draft.document(), dates_in(content))


class _CellReader:
    def __init__(self, draft: Draft, book: Any) -> None:
        self._draft = draft
        self._looks = dict(enumerate(map(_look, book.font_list)))
        bold = {n for n, font in enumerate(book.font_list) if font.weight >= _BOLD}
        own = {key: each.format_str for key, each in book.format_map.items()}
        self._styles = {
            number: Style(
                format_code(each.format_key, own),
                self._looks.get(each.font_index, PLAIN),
                each.font_index in bold,
                bool(book.datemode),
            )
            for number, each in enumerate(book.xf_list)
        }

    def sheet(self, source: Any, extras: Extras) -> Sheet:
        sheet = Sheet(source.name, drawn=[*map(Paragraph, extras.text_boxes)])
        grid = sheet.grid
        for down in range(source.nrows):
            self._add_row(sheet, source, down)
        for top, bottom, left, right in source.merged_cells:
            grid.merge(range(top, bottom), range(left, right))
        grid.hidden_columns.update(n for n, column in source.colinfo_map.items() if column.hidden)
        if not extras.is_filtered:
            grid.hidden_rows.update(n for n, row in source.rowinfo_map.items() if row.hidden)
        for place, note in source.cell_note_map.items():
            runs = self._runs(note.text, note.rich_text_runlist)
            sheet.comments[place] = joined(runs, self._draft)
        for thing, count in extras.unread.items():
            self._draft.leave_out(thing, count)
        return sheet

    def _add_row(self, sheet: Sheet, source: Any, down: int) -> None:
        texts, bold = [], True
        for across, cell in enumerate(source.row(down)):
            style, value = self._styles.get(cell.xf_index, _UNSTYLED), cell.value
            if cell.ctype == xlrd.XL_CELL_BOOLEAN:
                value = "TRUE" if value else "FALSE"
            elif cell.ctype == xlrd.XL_CELL_ERROR:
                value = xlrd.error_text_from_code.get(value, "#N/A")
            elif fonts := source.rich_text_runlist_map.get((down, across)):
                value = self._runs(value, fonts)
            texts.append("" if value == "" else style.show(value, self._draft))
            bold = bold and (style.bold or value == "")
        while texts and not texts[-1]:
            texts.pop()
        sheet.grid.put_row(down, texts)
        if bold:
            sheet.grid.marked_rows.add(down)

    def _runs(self, text: str, fonts: list[tuple[int, int]]) -> tuple[Run, ...]:
        """`fonts` has where each font starts, and its number."""
        changes = pairwise([(0, -1), *fonts, (len(text), -1)])
        return tuple(Run(text[at:end], self._looks.get(font)) for (at, font), (end, _) in changes)


def _look(font: Any) -> Look:
    shift = _SHIFTS.get(font.escapement, "")
    return look_of(struck=bool(font.struck_out), shift=shift, font=font.name)
