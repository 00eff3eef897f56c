"""Fits the reader of OpenDocument's text to a spreadsheet, whose content is never held whole."""

from functools import cache
from typing import Any

from ponder_retrieval.reading.draft import Draft
from ponder_retrieval.reading.office.blocks import plain
from ponder_retrieval.reading.office.elements import attribute, children
from ponder_retrieval.reading.office.line import PLAIN, Line, Look
from ponder_retrieval.reading.office.margins import Margins
from ponder_retrieval.reading.opendocument.file import File
from ponder_retrieval.reading.opendocument.text import Text
from ponder_retrieval.reading.workbooks.styles import Style, look_of


class Spreadsheet(File):
    def __init__(self, content: bytes) -> None:
        self._open(content)
        self.content = None

    def embedded(self, link: str) -> Any:
        """Without a chart's copy of the cells that it draws, which has lost their formats."""
        root = super().embedded(link)
        for chart in children(root, "body/chart/chart"):
            sources = (attribute(each, "", "values-cell-range-address") for each in chart.iter())
            if any(source and not source.startswith("local-table") for source in sources):
                for copy in children(chart, "table"):
                    chart.remove(copy)
        return root


class Words(Text):
    """Of one sheet. `root` has been read as far as that sheet's first column."""

    def __init__(self, file: Spreadsheet, root: Any, draft: Draft) -> None:
        super().__init__(file, root, draft, Margins())
        self.style = cache(self._style)

    def of(self, cell: Any, look: Look) -> str:
        line, floating = Line(self._draft), []
        for paragraph in cell.iterchildren("{*}p", "{*}h"):
            floating += self._add_content(line, paragraph, look)
            line.add("\n")
        return f"{line}\n{plain(floating)}".strip()

    def _style(self, name: str) -> Style:
        look = self.styles.look(PLAIN, "table-cell", name)
        return Style("", look_of(struck=look.struck, shift=look.shift, font=look.font), look.bold)
