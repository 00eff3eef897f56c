"""Answers from a table, written out by hand, so that a test can choose every cell."""

import re

from ponder.conventions.rows import line_of
from ponder.v1.runs_pb2 import Run

COLUMNS = ("Region", "Manager", "Profit")
RANKING = [("West", "Zoë", "£300.00"), ("North | East", "", "£0.00"), ("South", "Bo", "-£100.00")]


def tabled(rows=RANKING, columns=COLUMNS, *, values=(300, 0, -100), chart="CHART_BARS", more=0):
    """A run. Its last column holds the numbers, and each row cites a row of `Sales > Q1`."""
    run = Run(search={"query": "Which region did best?"}, status="RUN_STATUS_COMPLETED")
    answer, numbers = run.answer, range(1, len(rows) + 1)
    answer.verdict = "VERDICT_ANSWERED"
    working = answer.working
    working.operation, working.chart = "sum of Profit by Region", chart
    working.row_count = len(rows) + more
    working.columns.extend(columns)
    lines = [_line(columns, ""), "|" + " --- |" * (len(columns) - 1) + " ---: | --- |"]
    for number, cells, value in zip(numbers, rows, values, strict=True):
        lines.append(_line(cells, f"[{number}]"))
        working.rows.add(cells=cells, citations=[number], label=cells[0], value=value)
        place = {"document_id": "sales.xlsx", "collection": "default", "row": number + 10}
        place |= {"title": "Sales", "section": "Q1", "importance": "IMPORTANCE_HIGH", "score": 1}
        answer.citations.add(number=number, quote=line_of(columns, cells), **place)
    parts = {
        "**West** [1]": [1],
        "Profit by Region, in *Sales > Q1*.": [],
        "\n".join(lines): numbers,
    }
    for text, cited in (parts | ({f"And {more} more rows.": []} if more else {})).items():
        start, answer.text = len(answer.text), f"{answer.text}{text}\n\n"
        checked = {"supported": True, "citations": cited, "importance": "IMPORTANCE_HIGH"}
        answer.sections.add(start=start, end=len(answer.text), **checked)
    return run


def _line(cells, marker):
    escaped = (re.sub(r"[\\\[\]<`|]", r"\\\g<0>", " ".join(cell.split())) for cell in cells)
    return f"| {' | '.join(escaped)} | {marker} |"
