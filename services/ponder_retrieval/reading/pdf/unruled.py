"""Finds the tables that only the alignment of their text makes."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import pairwise, takewhile
from statistics import median

from ponder_retrieval.reading.pdf.cells import (
    are_names,
    cell_of,
    has_substance,
    is_figure,
    split,
    table_run,
)
from ponder_retrieval.reading.pdf.grids import Rule, rules_across
from ponder_retrieval.reading.pdf.page import Box, Run, Table, TableCell, Word, rows_of
from ponder_retrieval.reading.pdf.stretches import (
    Line,
    Span,
    cut,
    is_bold,
    share,
    stretches_in,
    trimmed,
)

_MARKER = re.compile(
    r"[^\w\s]|o|[(\[]?(?:\d{1,3}|[a-zA-Z]|[ivxIVX]+)[.)\]]|\[.{,12}\]|\d+(?:\.\d+)+\.?"
)
_LEADS_TO_PAGE = re.compile(r"(?:\. ?){5,}")
_CODE = re.compile(r"[{}]$|[)\]\d] ?;$|^(?://|/\*)|\w\(\w*[,)]")


def with_unruled_tables(runs: list[Run], boxes: list[Box]) -> list[Run]:
    """Each table takes the place of the first of its runs."""
    found = (each for stretch in stretches_in(runs) for each in _tables(stretch, boxes))
    tables = {run: table for lines, table in found for line in lines for run in line}
    return list(dict.fromkeys(tables.get(run, run) for run in runs))


def with_rest_of(table: Table, runs: list[Run]) -> list[Run]:
    """A row or two that a table leaves for the next page are too few to be found by themselves."""
    cells = [cell for row in table.rows for cell in row if cell.columns == 1]
    spans = [
        (min(line.left for line in lines), max(line.right for line in lines))
        for column in sorted({cell.column for cell in cells})
        if (lines := [line for cell in cells if cell.column == column for line in cell.lines])
    ]

    def fits(line: Line) -> bool:
        if len(line) < max(2, len(spans) / 2) or not spans or any(run.table for run in line):
            return False
        met = [[span for span in spans if span[0] < r.right and r.left < span[1]] for r in line]
        return all(len(each) == 1 for each in met) and len({each[0] for each in met}) == len(line)

    if not (rows := list(takewhile(fits, rows_of(runs)))):
        return runs
    places = {run: _place(run, spans) for row in rows for run in row}
    rest = table_run([_cells([row], places, len(spans)) for row in rows], table.columns)
    return [rest, *(run for run in runs if run not in places)]


def _tables(
    lines: list[Line], boxes: list[Box], tries: int = 3
) -> Iterator[tuple[list[Line], Run]]:
    """What is no table as a whole may hold one, above or below its widest step."""
    if len(lines := trimmed(lines)) < 2:
        return
    if table := _table(_parted(lines), boxes):
        yield lines, table
    elif tries and len(lines) > 3:
        steps = [below[0].baseline - above[0].baseline for above, below in pairwise(lines)]
        if max(steps) > 1.25 * median(steps):
            at = steps.index(max(steps)) + 1
            yield from _tables(lines[:at], boxes, tries - 1)
            yield from _tables(lines[at:], boxes, tries - 1)


def _parted(lines: list[Line]) -> list[Line]:
    """A number at its cell's right may stand closer to the next cell's text than a space."""
    phrases = [cut(run) for line in lines for run in line]
    extents = [(phrase.left, phrase.right) for run in phrases for phrase in run]

    @cache
    def is_clear(place: int) -> bool:
        return sum(left + 1 < place < right - 1 for left, right in extents) <= len(lines) / 10

    def is_between_columns(before: Word, word: Word) -> bool:
        # Some programs draw each word by itself, a space from the last.
        if 0.2 < (word.left - before.right) / word.size < 0.4 and not is_figure(before.text):
            return False
        return is_clear(round(before.right)) or is_clear(round(word.left))

    if len(lines) < 3:
        return lines
    return [[part for run in line for part in cut(run, is_between_columns)] for line in lines]


def _table(lines: list[Line], boxes: list[Box]) -> Run | None:
    parted = [line for line in lines if len(line) > 1]
    if len(parted) < 2 or 2 * sum(map(_is_justified, parted)) >= len(parted):
        return None
    spans = _columns(lines)
    places = {run: _place(run, spans) for line in lines for run in line}
    columns = [
        [run for line in lines for run in line if places[run] == (at, 1)]
        for at in range(len(spans))
    ]
    if len(spans) < 2 or not all(columns) or not _is_table(lines, columns):
        return None
    rules = [rule for rule in rules_across(boxes) if _divides(rule, lines, spans)]
    bands = [_cells(band, places, len(spans)) for band in _bands(lines, columns, rules)]
    # Rules and gaps that part only a header, totals or groups leave the rows to be found.
    rows = [split(band, is_whole_body=_holds_rows(band, bands)) for band in bands]
    headed = 0 < len(rules) < sum(map(len, rows)) - 1 and len(rows[0]) <= 2
    flat = [row for band in rows for row in band]
    if len(flat) < 2:
        return None
    return table_run(flat, [start for start, _ in spans], len(rows[0]) if headed else 0)


def _is_justified(line: Line) -> bool:
    """In a narrow column its spaces are stretched as wide as a table's gaps, but all alike."""
    words = [word for run in line for word in run.words]
    gaps = [(after.left - word.right) / word.size for word, after in pairwise(words)]
    in_sentence = any(run.text[0].islower() for run in line) and not is_figure(line[-1].text)
    return in_sentence and max(gaps) < min(5, 1.4 * min(gaps))


def _columns(lines: list[Line]) -> list[Span]:
    """The fullest lines show them. A run in another line may add one, or lie across several."""
    counts = Counter(len(line) for line in lines if len(line) > 1)
    usual = max(counts, key=lambda count: (counts[count] * count, count))
    spans: list[Span] = []
    for line in sorted(lines, key=lambda line: (len(line) != usual, -len(line))):
        for run in line:
            met = [span for span in spans if span[0] < run.right and run.left < span[1]]
            if len(met) == 1:
                spans[spans.index(met[0])] = min(met[0][0], run.left), max(met[0][1], run.right)
            elif not met and len(line) >= usual:
                spans.append((run.left, run.right))
    return _under_their_names(sorted(spans), lines)


def _under_their_names(spans: list[Span], lines: list[Line]) -> list[Span]:
    """A centred name may stand beside all that is beneath it, and make no column of its own."""
    named, filled = (
        {_place(run, spans)[0] for line in part for run in line} for part in (lines[:1], lines[1:])
    )
    joined = dict(enumerate(spans))
    for at in sorted(named - filled):
        beside = [n for n in (at - 1, at + 1) if n in joined and n not in named]
        if beside:
            other = min(beside, key=lambda n: abs(sum(spans[n]) - sum(spans[at])))
            edges = (*joined.pop(other), *spans[at])
            joined[at] = min(edges), max(edges)
    return sorted(joined.values())


def _place(run: Run, spans: list[Span]) -> tuple[int, int]:
    """Its first column, and how many it lies across."""
    apart = [max(start - run.right, run.left - end) for start, end in spans]
    met = [at for at, distance in enumerate(apart) if distance < 0]
    return (met[0], len(met)) if met else (apart.index(min(apart)), 1)


def _is_table(lines: list[Line], columns: list[list[Run]]) -> bool:
    runs = [run for line in lines for run in line]
    rows = sum(len(line) > 1 for line in lines)
    of_figures = sum(share(column, is_figure) > 0.45 for column in columns)
    in_bold = len(columns) > 2 and is_bold(lines[0]) and not is_bold(lines[-1])
    named = not any(is_figure(run.text) for run in lines[0])
    enough = rows > 2 or (named and (of_figures > 1 or in_bold))
    aligned = sum(len(column) for column in columns if _is_aligned(column)) >= 0.7 * len(runs)
    filled = sum(map(len, columns)) / rows / len(columns)
    all_figures = rows > 3 and of_figures > 2 and filled > 0.9
    # A matrix, or the marks on a chart's axes, have no row or column of names.
    worded = has_substance(runs) and any(map(are_names, [lines[0], *columns]))
    if not (enough and aligned and filled >= 0.45 and (all_figures or worded)):
        return False
    is_code = share([line[-1] for line in lines], _CODE.search) > 0.25
    return not (is_code or _is_text(columns) or _is_contents(lines))


def _is_text(columns: list[list[Run]]) -> bool:
    """Columns of prose, or one with its bullets, or the numbers of its clauses, lines or notes."""
    own = [c for c in columns if len(c) > 1 and share(c, _MARKER.fullmatch) < 0.7]
    long = [c for c in own if share(c, lambda text: len(text) >= 24 and "...." not in text) > 0.6]
    if len(own) > 1 and all(r.text.isdecimal() and r.size < 0.85 * own[1][0].size for r in own[0]):
        return True
    if len(own) == 2 and _counts_up(own[0]):
        return own[1] in long or share(own[1], lambda text: text[0].islower()) > 0.3
    priced = len(columns) == 2 and share(columns[1], is_figure) > 0.6
    return (len(own) < 2 and not priced) or len(long) == len(own) > 1


def _is_aligned(column: list[Run]) -> bool:
    """At the left, at the right or in the middle. Its header may be set otherwise."""
    for edges in zip(*((r.left, r.right, (r.left + r.right) / 2) for r in column), strict=True):
        usual = median(edges)
        if sum(abs(edge - usual) < 0.5 * column[0].size for edge in edges) >= 0.5 * len(edges):
            return True
    return share(column, is_figure) > 0.6


def _counts_up(column: list[Run]) -> bool:
    """As the numbers of lines do."""
    numbers = [int(run.text) for run in column if run.text.isdecimal() and len(run.text) < 5]
    return len(numbers) == len(column) and all(b == a + 1 for a, b in pairwise(numbers))


def _is_contents(lines: list[Line]) -> bool:
    ends = [line[-1].text.rpartition(" ")[2] for line in lines if len(line) > 1]
    pages = [int(end) for end in ends if end.isdecimal() and len(end) < 5]
    if len(pages) < 0.7 * len(ends) or pages != sorted(pages):
        return False
    led = any(_LEADS_TO_PAGE.search(run.text) for line in lines for run in line)
    titled = all(len(line) <= 2 + line[0].text[:1].isdigit() for line in lines)
    return led or (titled and bool(re.fullmatch(r"\d+|[ivx]+", ends[0])))


def _divides(rule: Rule, lines: list[Line], spans: list[Span]) -> bool:
    left, right = spans[0][0], spans[-1][1]
    across = min(rule.end, right) - max(rule.start, left) > 0.8 * (right - left)
    return across and lines[0][0].baseline < rule.at < lines[-1][0].baseline


def _bands(lines: list[Line], columns: list[list[Run]], rules: list[Rule]) -> list[list[Line]]:
    """Parted by rules, and by steps that are longer than those between the lines of a cell."""
    bands = [[lines[0]]]
    steps = [(below[0].baseline - above[0].baseline) for above, below in pairwise(lines)]
    size = median(line[0].size for line in lines)
    # Cells that are centred in their row have their lines halfway between each other's.
    within = [
        below.baseline - above.baseline for each in columns for above, below in pairwise(each)
    ]
    leading = min([step for step in within if step > 0.9 * size] + [1.4 * size])
    for step, line in zip(steps, lines[1:], strict=True):
        ruled = any(0 < line[0].baseline - rule.at < step for rule in rules)
        if ruled or (step > leading + 0.1 * size and not _goes_on(line, columns[0], step / size)):
            bands.append([])
        bands[-1].append(line)
    return bands


def _goes_on(line: Line, first_column: list[Run], step: float) -> bool:
    wrapped = all(run.text[0].islower() and run not in first_column for run in line)
    return wrapped and step < 1.6


def _cells(band: list[Line], places: dict[Run, tuple[int, int]], count: int) -> list[TableCell]:
    runs = [run for line in band for run in line]
    cells, at = [], 0
    while at < count:
        held = [run for run in runs if places[run][0] == at]
        width = max((places[run][1] for run in held), default=1)
        # A run reaches over columns only where they have nothing of their own.
        width = min([places[r][0] - at for r in runs if places[r][0] > at] + [width])
        cells.append(cell_of(held, at, width))
        at += width
    return cells


def _holds_rows(band: list[TableCell], bands: list[list[TableCell]]) -> bool:
    """Not where the table has a band for each row, nor in a header whose names are wrapped."""
    heights = [max(len(cell.lines) for cell in each) for each in bands]
    tall = max(len(cell.lines) for cell in band)
    if band is bands[0] and tall <= min(3, sum(heights[1:])):
        return False
    return len(bands) <= 3 or min(len(cell.lines) for cell in band[:2]) > 2 * median(heights) - 1
