"""Finds the tables whose cells are ruled off from each other."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby, pairwise, product
from typing import NamedTuple

from ponder_retrieval.reading.pdf.cells import cell_of, has_substance, is_figure, split, table_run
from ponder_retrieval.reading.pdf.page import Box, Page, Run, TableCell, Word, runs_of

_NEAR = 3.0  # Rules that come as close meet, or are one double rule.
_MAX_RULES = 600
_MAX_CELLS = 20_000

Place = tuple[int, int]  # A row and a column.


class Rule(NamedTuple):
    """Across the page at the height `at`, or down it."""

    at: float
    start: float
    end: float


def with_grids(page: Page) -> list[Run]:
    """Its runs and values. Each table takes the place of the first of its own."""
    runs, boxes = page.runs + page.values, page.rules
    across = rules_across(boxes)
    down = _mended([Rule(b.middle[0], b.top, b.bottom) for b in boxes if b.height > b.width])
    if len(across) + len(down) > _MAX_RULES:
        return runs
    for lattice in sorted(_lattices(across, down), key=lambda each: each.area):
        inside = [run for run in runs if not run.table and lattice.holds(run)]
        if inside and (table := lattice.table(inside, page)):
            taken = set(inside[1:])
            runs = [table if run is inside[0] else run for run in runs if run not in taken]
    return runs


def rules_across(boxes: list[Box]) -> list[Rule]:
    return _mended([Rule(b.middle[1], b.left, b.right) for b in boxes if b.width > b.height])


def _mended(pieces: list[Rule]) -> list[Rule]:
    """Many programs draw a rule a cell at a time."""
    places = _distinct([piece.at for piece in pieces])
    rules: list[Rule] = []
    for piece in sorted(p._replace(at=places[bisect_right(places, p.at) - 1]) for p in pieces):
        if rules and rules[-1].at == piece.at and piece.start <= rules[-1].end + _NEAR:
            rules[-1] = rules[-1]._replace(end=max(rules[-1].end, piece.end))
        else:
            rules.append(piece)
    return rules


def _distinct(places: list[float]) -> list[float]:
    kept: list[float] = []
    for place in sorted(places):
        if not kept or place - kept[-1] > _NEAR:
            kept.append(place)
    return kept


def _lattices(across: list[Rule], down: list[Rule]) -> Iterator["_Lattice"]:
    groups: list[tuple[set[Rule], list[Rule]]] = []
    for rule in down:
        met = {other for other in across if _reaches(rule, other.at) and _reaches(other, rule.at)}
        joined = [group for group in groups if group[0] & met]
        groups = [group for group in groups if not group[0] & met]
        uprights = [rule, *(upright for _, others in joined for upright in others)]
        groups.append((met.union(*(others for others, _ in joined)), uprights))
    return (_Lattice(list(met), uprights) for met, uprights in groups if met)


def _reaches(rule: Rule, place: float) -> bool:
    return rule.start - _NEAR <= place <= rule.end + _NEAR


class _Lattice:
    """Rules that meet. A table need not be ruled around its outside."""

    def __init__(self, across: list[Rule], down: list[Rule]) -> None:
        self._across, self._down = _by_place(across), _by_place(down)
        self._xs, self._ys = _edges(down, across), _edges(across, down)
        self._box = Box(self._xs[0], self._ys[0], self._xs[-1], self._ys[-1])
        self.area = self._box.width * self._box.height

    def holds(self, run: Run) -> bool:
        return self._box.holds(*_middle(run)) and run.right - run.left < self._box.width + _NEAR

    def table(self, runs: list[Run], page: Page) -> Run | None:
        if min(len(self._xs), len(self._ys)) < 3 or len(self._xs) * len(self._ys) > _MAX_CELLS:
            return None
        owners = self._owners()
        held: defaultdict[Place, list[Run]] = defaultdict(list)
        for run in runs:
            for place, words in groupby(run.words, lambda word: owners[self._place(word)]):
                held[place].append(Run.of(list(words)))
        bands = _bands(owners, held)
        if not (_is_table(bands) and (rows := _rows(bands))):
            return None
        # Each box of a form holds its own label.
        values = set(page.values)
        filled = {owners[self._place(run.words[0])] for run in runs if run in values}
        printed = {owners[self._place(run.words[0])] for run in runs if run not in values}
        is_form = _is_staggered(bands) or 2 * len(filled & printed) > len(held)
        starts = sorted({column for _, column in held})
        columns = [self._xs[column] for column in starts]
        return table_run(rows, columns, _has_shaded_top(rows, page.shades), is_form=is_form)

    def _place(self, word: Word) -> Place:
        x, y = _middle(word)
        row, column = bisect_left(self._ys, y) - 1, bisect_left(self._xs, x) - 1
        return min(max(row, 0), len(self._ys) - 2), min(max(column, 0), len(self._xs) - 2)

    def _owners(self) -> dict[Place, Place]:
        """For each place, where the cell that covers it begins."""
        xs, ys = _middles(self._xs), _middles(self._ys)
        owners: dict[Place, Place] = {}
        for row, column in product(range(len(ys)), range(len(xs))):
            if (row, column) in owners:
                continue
            right, bottom = column + 1, row + 1
            while right < len(xs) and (row, right) not in owners:
                if _is_ruled(self._down, self._xs[right], ys[row]):
                    break
                right += 1
            while bottom < len(ys):
                if any(_is_ruled(self._across, self._ys[bottom], x) for x in xs[column:right]):
                    break
                bottom += 1
            covered = product(range(row, bottom), range(column, right))
            owners |= dict.fromkeys(covered, (row, column))
        return owners


def _bands(owners: dict[Place, Place], held: dict[Place, list[Run]]) -> list[list[TableCell]]:
    """Without the rows and columns in which no text begins, such as those that make a margin."""
    rows, columns = (sorted({place[axis] for place in held}) for axis in (0, 1))
    bands = []
    covered: defaultdict[Place, list[Place]] = defaultdict(list)
    for place in product(rows, columns):
        covered[owners[place]].append(place)
    begins = {places[0]: owner for owner, places in covered.items()}
    for row in rows:
        band = []
        for at, column in enumerate(columns):
            if (owner := begins.get((row, column))) is not None:
                down, across = (len({place[axis] for place in covered[owner]}) for axis in (0, 1))
                band.append(cell_of(held.get(owner, []), at, across, down))
        bands.append(band)
    return bands


def _is_table(bands: list[list[TableCell]]) -> bool:
    """Not a chart's grid, a frame around columns of prose, or the odd boxes of a form."""
    cells = [cell for band in bands for cell in band]
    filled = [[cell for cell in band if cell.lines] for band in bands]
    if len(bands) < 2 or max(map(len, filled)) < 2 or sum(map(len, filled)) < 0.25 * len(cells):
        return False
    prose = [cell for cell in cells if sum(len(line.text) > 30 for line in cell.lines) > 12]
    if prose and len(bands) < 4:
        return False
    # Where a table is ruled only around groups of columns, its text tells more than its rules.
    lines = [line for cell in cells for line in cell.lines]
    phrases = [runs_of(line.words) for line in lines]
    parted = sum(sum(is_figure(run.text) for run in each) > 1 for each in phrases)
    parted += sum(len(each) > 2 for each in phrases if len(each) < len(lines) / 5)
    divided = [band for band in bands if len(band) > 1]
    shapes = Counter(tuple(c.column for c in band if c.columns > 1) for band in divided)
    regular = max(shapes.values()) >= len(divided) / 3
    # A chart's gridlines hold a few labels, and a table's rules something in nearly every cell.
    full = sum(map(len, filled)) > 0.8 * len(cells) > 4
    return parted < 0.15 * len(lines) and regular and (full or has_substance(lines))


def _has_shaded_top(rows: list[list[TableCell]], shades: list[Box]) -> bool:
    """Its first row has more ground under it than the last two, of which a stripe may have one."""
    first, *last = (
        [sum(box.holds(*_middle(c.lines[0])) for box in shades) for c in row if c.lines] or [0]
        for row in [rows[0], *rows[1:][-2:]]
    )
    return len(last) == 2 and all(min(first) > max(row) for row in last)


def _is_staggered(bands: list[list[TableCell]]) -> bool:
    """Like bricks, as a form's boxes are. A table's second row keeps to the edges of its first."""
    upper, *lower = (band for band in bands if sum(bool(cell.lines) for cell in band) > 1)
    return any(
        a.column < b.column < a.column + a.columns < b.column + b.columns
        for cells in product(upper, lower[0] if lower else [])
        for a, b in (cells, cells[::-1])
    )


def _rows(bands: list[list[TableCell]]) -> list[list[TableCell]]:
    """Some tables have rules between their columns, and under their header, and no others."""
    tallest = max(range(len(bands)), key=lambda at: _height(bands[at]))
    whole = len(bands) <= 3 and _height(bands[tallest]) > 2 and _is_level(bands[tallest])
    if whole and not any(len(band) > 1 for band in bands[:tallest]):
        return []  # With no header, they may as well be a page's columns.
    parts = [split(band, is_whole_body=whole and at == tallest) for at, band in enumerate(bands)]
    for at, rows in enumerate(parts):
        for cell in (cell for cell in rows[0] if cell.rows > 1):
            cell.rows = sum(map(len, parts[at : at + cell.rows]))
    return [row for rows in parts for row in rows]


def _height(band: list[TableCell]) -> int:
    return max((len(cell.lines) for cell in band), default=0)


def _is_level(band: list[TableCell]) -> bool:
    """Whether its first cell has about as many short lines as the others, as rows would give it."""
    first = band[0].lines if band else []
    return len(first) > 0.6 * _height(band) and not any(line.text[0].islower() for line in first)


def _edges(rules: list[Rule], crossing: list[Rule]) -> list[float]:
    places = sorted({rule.at for rule in rules})
    start, end = min(rule.start for rule in crossing), max(rule.end for rule in crossing)
    before, after = start < places[0] - 2 * _NEAR, end > places[-1] + 2 * _NEAR
    return [start] * before + places + [end] * after


def _by_place(rules: list[Rule]) -> dict[float, list[Rule]]:
    return {at: list(level) for at, level in groupby(sorted(rules), key=lambda rule: rule.at)}


def _is_ruled(rules: dict[float, list[Rule]], at: float, place: float) -> bool:
    return any(rule.start <= place <= rule.end for rule in rules.get(at, []))


def _middles(edges: list[float]) -> list[float]:
    return [(start + end) / 2 for start, end in pairwise(edges)]


def _middle(text: Run | Word) -> tuple[float, float]:
    return (text.left + text.right) / 2, text.baseline - 0.3 * text.size
