"""The chart of an answer from a table, as part of the tree."""

import math
import re
from collections.abc import Sequence

from ponder.v1.tables_pb2 import CHART_LINE, Working, WorkingRow
from ponder_gateway.exports.tree import Node, Scale, line

_DIGITS = re.compile(r"[0-9]+")


def chart_of(working: Working) -> list[Node]:
    """One figure, or none."""
    rows = [row for row in working.rows if row.HasField("value") and math.isfinite(row.value)]
    if not (working.chart and rows):
        return []
    name, figures = _figures(working, rows)
    if working.row_count > len(rows):
        name += f" ({len(rows):,} of {working.row_count:,})"
    draw = _plot if working.chart == CHART_LINE else _bars
    return [Node("figure", [line("caption", name), *draw(rows, figures)])]


def _bars(rows: Sequence[WorkingRow], figures: Sequence[str]) -> list[Node]:
    zero, *shares = _shares([0, *(row.value for row in rows)], when_equal=0)
    return [
        Node("bar", [line("label", row.label), line("label", figure)], scale=Scale(zero, [share]))
        for row, figure, share in zip(rows, figures, shares, strict=True)
    ]


def _plot(rows: Sequence[WorkingRow], figures: Sequence[str]) -> list[Node]:
    values = [row.value for row in rows]
    least, most = min(values), max(values)
    labels = [
        figures[values.index(most)],
        figures[values.index(least)] if least < most else "",
        rows[0].label,
        rows[-1].label if rows[1:] else "",
    ]
    zero = least / (least - most) if least < 0 < most else None
    scale = Scale(zero, _shares(values, when_equal=0.5))
    return [Node("plot", [line("label", label) for label in labels], scale=scale)]


def _shares(values: Sequence[float], when_equal: float) -> list[float]:
    least, most = min(values), max(values)
    return [(value - least) / (most - least) if least < most else when_equal for value in values]


def _figures(working: Working, rows: Sequence[WorkingRow]) -> tuple[str, list[str]]:
    """What the values are, and each as the table writes it, with its currency or unit."""
    columns = zip(working.columns, *(row.cells for row in rows), strict=False)
    for name, *cells in reversed(list(columns)):
        if all(_spells(cell, row.value) for cell, row in zip(cells, rows, strict=True)):
            return name, cells
    return working.operation, [f"{row.value:,.12g}" for row in rows]


def _spells(cell: str, value: float) -> bool:
    """Whichever marks it has for thousands and decimals."""
    if not (runs := _DIGITS.findall(cell)):
        return False
    readings = ["".join(runs), f"{''.join(runs[:-1])}.{runs[-1]}"][: len(runs)]
    return any(
        abs(float(reading) - abs(value)) <= 0.51 * 10**-decimals
        for reading, decimals in zip(readings, (0, len(runs[-1])), strict=False)
    )
