"""Finds the stretches of a page in which gaps go down from line to line, as they do in a table."""

import re
from collections.abc import Callable, Iterator
from itertools import dropwhile, pairwise

from ponder_retrieval.reading.pdf.cells import is_figure
from ponder_retrieval.reading.pdf.page import Run, Word, rows_of
from ponder_retrieval.reading.pdf.paragraphs import CAPTION

_LABEL = re.compile(r"[^\W\d]\)? ?[:：](?!//)")
_SENTENCE = re.compile(r"[^\Wa-z\d]\S* \S+ .*[^\W\dA-Z]{3}\.")
_MAX_STEP = 3.2  # From one row to the next, in sizes of their type.

Line = list[Run]
Span = tuple[float, float]


def stretches_in(runs: list[Run]) -> Iterator[list[Line]]:
    turns = {run: at for at, run in enumerate(runs)}
    for flow in _flows(runs):
        for stretch in _stretches(rows_of(flow)):
            yield from (s for s in _from_each_header(stretch) if not _are_two_blocks(s, turns))


def _flows(runs: list[Run]) -> list[list[Run]]:
    """The page's columns, which begin where the drawing goes back up by more than a cell."""
    flows: list[list[Run]] = []
    for run in runs:
        if flows and run.baseline > flows[-1][-1].baseline - 8 * run.size:
            flows[-1].append(run)
        else:
            flows.append([run])
    # Some tables are drawn a column at a time, and a printed form before what fills it.
    joined = flows[:1]
    for before, flow in pairwise(flows):
        figures = sum(is_figure(run.text) for run in flow) > 0.6 * len(flow) > 2
        if figures or sum(run.text.endswith(":") for run in before) > 0.5 * len(before):
            joined[-1] = joined[-1] + flow
        else:
            joined.append(flow)
    return joined


def _stretches(lines: list[Line]) -> Iterator[list[Line]]:
    stretch: list[Line] = []
    gaps: list[Span] = []
    for line in lines:
        if stretch and not _belongs(line, stretch, gaps):
            yield stretch
            stretch = []
        if len(line) > 1 and not any(run.stands_alone for run in line):
            own = [(before.right, after.left) for before, after in pairwise(line)]
            gaps = own if not stretch or len(own) >= len(gaps) else gaps
            stretch.append(line)
        elif stretch:
            stretch.append(line)
    if stretch:
        yield stretch


def _belongs(line: Line, stretch: list[Line], gaps: list[Span]) -> bool:
    size = max(line[0].size, stretch[-1][0].size)
    step = (line[0].baseline - stretch[-1][0].baseline) / size
    if step > _MAX_STEP or any(run.stands_alone for run in line) or CAPTION.match(line[0].text):
        return False
    parts = line if len(line) == 1 else [part for run in line for part in cut(run)]
    closed = sum(
        any(p.left < start + 1 and p.right > end - 1 for p in parts) for start, end in gaps
    )
    if len(line) == 1:
        is_sentence = step > 1.7 and line[0].left < gaps[0][0] and _SENTENCE.fullmatch(line[0].text)
        return not (closed or is_sentence) and line[0].size < 1.15 * stretch[-1][0].size
    return closed <= len(gaps) / 2


def _from_each_header(lines: list[Line]) -> Iterator[list[Line]]:
    """A table may follow another, or an invoice's addresses, with nothing in between."""
    start = 0
    for at, line in enumerate(lines[:-1]):
        above = [earlier for earlier in lines[start:at] if len(earlier) > 1]
        if len(above) > 1 and len(line) > 1 and _begins_another(above, *lines[at - 1 : at + 2]):
            yield lines[start:at]
            start = at
    yield lines[start:]


def _begins_another(above: list[Line], last: Line, line: Line, below: Line) -> bool:
    widest, in_figures = max(map(len, above)), any(is_figure(run.text) for run in above[-1])
    paired = len(line) == len(below) == widest == 2 and abs(line[1].left - below[1].left) < 1
    if paired and all(r[1].left > line[1].right or r[1].right < line[1].left for r in above):
        return len(above) > 2
    if any(re.search(r"\d", run.text) for run in line):
        return False
    if len(line) > widest:
        return len(above) > 2 or in_figures
    if is_bold(above[0]) and is_bold(line) and not any(r.bold for r in above[-1] + below):
        return len(line) == len(below) == widest
    set_off = len(last) == 1 or is_bold(line)
    over_figures = any(is_figure(run.text) for run in below)
    return len(line) == widest and set_off and in_figures and over_figures


def _are_two_blocks(lines: list[Line], turns: dict[Run, int]) -> bool:
    """Such as addresses side by side, of which one is drawn whole before the other."""
    pairs = [line for line in lines if len(line) > 1]
    if any(len(line) > 2 for line in pairs) or not pairs:
        return False
    lefts, rights = ([line[side] for line in pairs] for side in (0, 1))
    if share(lefts, _LABEL.search) > 0.5 or share(rights, is_figure) > 0.5:
        return False
    earlier, later = sorted([turns[run] for run in side] for side in (lefts, rights))
    return max(earlier) < min(later)


def trimmed(lines: list[Line]) -> list[Line]:
    """From the first row to the last, with the rest of any cell that is wrapped there."""
    lines = list(dropwhile(lambda line: len(line) == 1, lines))
    end = max((at for at, line in enumerate(lines, 1) if len(line) > 1), default=0)
    margin = min((line[0].left for line in lines), default=0)
    while end < len(lines):
        run = lines[end][0]
        close = run.baseline - lines[end - 1][0].baseline < 1.45 * run.size
        if not (close and (run.left > margin + 2 * run.size or run.text[0].islower())):
            break
        end += 1
    return _below_labels(lines[:end])


def _below_labels(lines: list[Line]) -> list[Line]:
    """Lines such as `Date: 3 May` are no header. Nor are they rows, unless all are alike."""
    if all(len(line) <= 2 and not _LABEL.search(line[0].text[:-1]) for line in lines):
        return lines

    def is_above(line: Line) -> bool:
        return len(line) == 1 or share(line, _LABEL.search) > 0.3

    return list(dropwhile(is_above, lines))


def cut(run: Run, between: Callable[[Word, Word], bool] = lambda *_: True) -> list[Run]:
    """Before each word that may begin a cell."""
    pairs = enumerate(pairwise(run.words), 1)
    cuts = [at for at, (before, word) in pairs if word.apart and between(before, word)]
    ends = pairwise([0, *cuts, len(run.words)])
    return [Run.of(run.words[start:end]) for start, end in ends] if cuts else [run]


def is_bold(line: Line) -> bool:
    return all(run.bold for run in line)


def share(runs: list[Run], test: Callable[[str], object]) -> float:
    return sum(bool(test(run.text)) for run in runs) / len(runs)
