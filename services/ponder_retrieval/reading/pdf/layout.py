"""Puts a page's runs in reading order, without its running headers and footers."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise

from ponder_retrieval.reading.pdf.extraction import Page, Run, extend

_PAGE_NUMBER = re.compile(
    r"[-–— ]*(?:page )?(?:\d{1,4}|[ivx]{1,6})(?: ?(?:of|/) ?\d+)?[-–— ]*", re.I
)


def body_size(runs: Iterable[Run]) -> float:
    sizes: Counter[float] = Counter()
    for run in runs:
        sizes[run.size] += len(run.text)
    return sizes.most_common(1)[0][0]


def without_running_heads(pages: Sequence[Page], body: float) -> list[list[Run]]:
    """A running head stands apart at a page's edge, and recurs but for the page's number."""
    edges = [[run for run in _at_edges(page.runs) if run.size < 1.4 * body] for page in pages]
    seen = Counter(
        form for n, runs in enumerate(edges) for form in {f for r in runs for f in _forms(r, n)}
    )
    enough = 2 if len(pages) <= 5 else 3
    recurring = [
        [run for run in runs if any(seen[form] >= enough for form in _forms(run, n))]
        for n, runs in enumerate(edges)
    ]
    # Where most pages have one, what the others have there is the name of a short chapter.
    heights = Counter(at for runs in recurring for at in {round(run.baseline) for run in runs})
    kept = []
    for page, runs, known in zip(pages, edges, recurring, strict=True):
        heads = {
            id(run)
            for run in runs
            if run in known
            or heights[round(run.baseline)] > max(2, len(pages) / 2)
            or (_PAGE_NUMBER.fullmatch(run.text) and sum(_level(run, r) for r in runs) == 1)
        }
        rest = [run for run in page.runs if id(run) not in heads]
        kept.append(rest if rest or page.has_picture else _unless_numbers(page.runs))
    return kept


def _unless_numbers(runs: list[Run]) -> list[Run]:
    return [run for run in runs if not _PAGE_NUMBER.fullmatch(run.text)]


def _at_edges(runs: list[Run]) -> Iterator[Run]:
    """The outermost row or two at the top and bottom, where a gap sets them off."""
    upright = sorted((run for run in runs if not run.turns), key=lambda run: run.baseline)
    for inwards in (upright, upright[::-1]):
        rows = 0
        for count, (run, inner) in enumerate(pairwise(inwards), 1):
            rows += not _level(run, inner)
            if abs(inner.baseline - run.baseline) > 1.9 * run.size:
                yield from inwards[:count]
                break
            if rows == 2:
                break
    if len(upright) == 1:
        yield upright[0]


def _forms(run: Run, page: int) -> Iterator[tuple[int, str]]:
    """Its height and words, also with each number counted from the page's."""
    height = round(run.baseline / 4)
    yield height, run.text
    for number in re.finditer(r"\d{1,5}", run.text):
        start, end = number.span()
        yield height, f"{run.text[:start]}<{int(number[0]) - page}>{run.text[end:]}"


def lines_of(runs: list[Run]) -> list[Run]:
    lines: list[Run] = []
    upright = [run for run in runs if not run.turns]
    for block in [*_blocks(upright), [run for run in runs if run.turns]]:
        for at, run in enumerate(block):
            if at and _level(lines[-1], run) and run.left > lines[-1].left:
                extend(lines[-1], run)
            else:
                lines.append(replace(run))
    return lines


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


def _level(run: Run, other: Run) -> bool:
    return abs(run.baseline - other.baseline) < 0.6 * max(run.size, other.size)
