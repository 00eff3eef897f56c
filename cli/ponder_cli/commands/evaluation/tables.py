"""A report as tables, with a column for each mode."""

from collections.abc import Sequence

from rich import box
from rich.table import Table
from rich.text import Text

from ponder.codec import Json
from ponder_cli.terminal import counted, one_line, out

_LABELS = {
    "right": "right, of answerable",
    "givenWrong": "wrong, of given",
    "recall@2": "recall@2",
    "recall@5": "recall@5",
    "complete@5": "complete@5",
    "ndcg@10": "nDCG@10",
    "answerF1": "answer F1",
    "exactMatch": "exact match",
    "shortAnswerGiven": "short answer given",
    "shortAnswerWrong": "short answer wrong",
    "abstainsUnanswerable": "abstains, unanswerable",
    "abstainsAnswerable": "abstains, answerable",
    "repeatsRejected": "bad reply repeated",
    "searchMsP50": "search p50, ms",
    "searchMsP95": "search p95, ms",
    "totalMsP50": "whole answer p50, ms",
    "totalMsP95": "whole answer p95, ms",
    "modelCalls": "model calls",
}
_LABEL_WIDTH = max(map(len, _LABELS.values()))


def print_report(report: Json) -> None:
    modes = report["modes"]
    blanked = "titles blanked" if report["blankTitles"] else ""
    details = filter(None, [report["split"], blanked, counted(report["documents"], "document")])
    name = f"{report['set']} ({', '.join(details)})"
    _print_figures(name, {mode: scores["overall"] for mode, scores in modes.items()})
    kinds = next(iter(modes.values()))["byType"]
    if len(kinds) > 1:
        for kind in kinds:
            _print_figures(kind, {mode: scores["byType"][kind] for mode, scores in modes.items()})
    if bands := {mode: s["calibration"] for mode, s in modes.items() if s["calibration"]}:
        _print_calibration(bands)


def _print_figures(name: str, by_mode: Json) -> None:
    rows = []
    for key, label in _LABELS.items():
        values = [figures.get(key) for figures in by_mode.values()]
        if any(value is not None for value in values):
            rows.append([label, *map(_cell, values)])
    questions = next(iter(by_mode.values()))["questions"]
    _print_table(f"{name}: {counted(questions, 'question')}", ["", *by_mode], rows)


def _print_calibration(by_mode: Json) -> None:
    rows = [
        [
            f"{bands[0]['from']:.1f} to {bands[0]['to']:.1f}",
            *(f"{_cell(band['gold'])} of {band['passages']:>5,}" for band in bands),
        ]
        for bands in zip(*by_mode.values(), strict=True)
    ]
    _print_table("Calibration: % gold, of the passages returned", ["score", *by_mode], rows)


def _print_table(title: str, headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    table.add_column(headings[0], min_width=_LABEL_WIDTH, no_wrap=True)
    for heading in headings[1:]:
        table.add_column(heading, justify="right", min_width=7, no_wrap=True)
    for row in rows:
        table.add_row(*map(Text, row))
    out.print(one_line(title, "bold"), soft_wrap=True)
    out.print(table, crop=False)
    out.print()


def _cell(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:,}" if isinstance(value, int) else f"{value:.1f}"
