"""Puts a page's runs in reading order, as lines and tables."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby

from ponder_retrieval.reading.pdf.forms import beside_labels
from ponder_retrieval.reading.pdf.grids import with_grids
from ponder_retrieval.reading.pdf.page import Page, Run, Table, level
from ponder_retrieval.reading.pdf.unruled import with_rest_of, with_unruled_tables


def body_size(runs: Iterable[Run]) -> float:
    sizes: Counter[float] = Counter()
    for run in runs:
        sizes[run.size] += len(run.text)
    return sizes.most_common(1)[0][0] if sizes else 10


def with_ruled_tables(page: Page) -> list[Run]:
    """Its runs, with each value of a form in its table's cell or else beside its label."""
    runs, values = with_grids(page), set(page.values)
    loose = [run for run in runs if run in values]
    return beside_labels([run for run in runs if run not in values], loose) if loose else runs


def last_table(lines: list[Run]) -> Table | None:
    """If the page ends with one."""
    return next((line.table for line in reversed(lines) if not line.aside), None)


def lines_of(runs: list[Run], page: Page, before: Table | None = None) -> list[Run]:
    """`before` ended the last page."""
    upright = [run for run in runs if not run.turns and not run.aside]
    blocks = [with_unruled_tables(block, page.rules) for block in _blocks(upright)]
    if before and blocks:
        blocks[0] = with_rest_of(before, blocks[0])
    lines: list[Run] = []
    for block in [*blocks, [run for run in runs if run.turns]]:
        for at, run in enumerate(block):
            if at and _goes_on(lines[-1], run):
                alone = lines[-1].stands_alone or run.stands_alone
                lines[-1] = replace(Run.of(lines[-1].words + run.words), stands_alone=alone)
            else:
                lines.append(run)
    top = min((run.baseline for run in upright), default=0)
    heads = [run for run in runs if run.aside and run.baseline < top + run.size]
    feet = [run for run in runs if run.aside and run not in heads]
    return heads + lines + feet + page.notes


def _goes_on(line: Run, run: Run) -> bool:
    return level(line, run) and run.left > line.left and not (line.table or run.table)


def _blocks(runs: list[Run]) -> Iterator[list[Run]]:
    """Typesetters draw a page in reading order, which also keeps a table's cells whole.

    So that order stands, unless it jumps to and fro between columns of prose or takes the right
    one first.
    """
    margins = Counter(round(run.left) for run in runs)
    for margin in sorted(margin for margin, count in margins.most_common(6) if count >= 3):
        gutter = margin - 2
        bands = _bands(runs, gutter)
        if any(_misdrawn(band, gutter) for band in bands):
            for band in bands:
                if _misdrawn(band, gutter):
                    yield sorted((r for r in band if r.left < gutter), key=_row)
                    yield from _blocks(sorted((r for r in band if r.left >= gutter), key=_row))
                else:
                    yield band
            return
    yield runs


def _bands(runs: list[Run], gutter: float) -> list[list[Run]]:
    """From the top, the stretches that cross the gutter and those that leave it clear."""
    crossing = {round(run.baseline) for run in runs if run.left < gutter < run.right}
    downwards = sorted(enumerate(runs), key=lambda pair: pair[1].baseline)
    return [
        [run for _, run in sorted(band, key=lambda pair: pair[0])]
        for _, band in groupby(downwards, key=lambda pair: round(pair[1].baseline) in crossing)
    ]


def _misdrawn(band: list[Run], gutter: float) -> bool:
    left = [run for run in band if run.right <= gutter]
    right = [run for run in band if run.left >= gutter]
    if len(left) + len(right) < len(band) or not (_is_prose(left) and _is_prose(right)):
        return False
    sides = [side for side, _ in groupby(run.left >= gutter for run in band)]
    return sides == [True, False] or len(sides) > 1.2 * min(len(left), len(right), 20)


def _is_prose(runs: list[Run]) -> bool:
    full = sum(len(run.text) >= 24 for run in runs)
    return full >= max(3, 0.6 * len(runs))


def _row(run: Run) -> tuple[int, float]:
    return round(run.baseline / 3), run.left
