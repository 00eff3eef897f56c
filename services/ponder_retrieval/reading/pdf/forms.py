"""Sets each value of a form beside its label."""

import re
from collections import defaultdict
from dataclasses import replace

from ponder_retrieval.reading.office.symbols import check_box
from ponder_retrieval.reading.pdf.page import Run, Word, rows_of

_ASKS = re.compile(r"[:?]$|_{2,}|\.{5,}|^.{,30}(?<!\.)$")
_BLANK = re.compile(r"_{2,}|\.{5,}|…{2,}|^[☐□❑]$")


def beside_labels(runs: list[Run], values: list[Run]) -> list[Run]:
    """A form is read across, as it is filled in. A page of prose keeps its own order."""
    in_prose = 2 * sum(len(run.text) > 40 for run in runs) > len(runs)
    labels = [run for run in runs if not run.table and not run.turns]
    filled: defaultdict[Run, list[Run]] = defaultdict(list)
    unlabelled = []
    for value in values:
        label = _label(value, labels)
        if label and (not in_prose or _is_tick(value) or _ASKS.search(label.text)):
            filled[label].append(value)
        else:
            unlabelled.append(replace(value, stands_alone=True, aside=in_prose))
    runs = [_filled_in(run, filled[run]) if run in filled else run for run in runs] + unlabelled
    return runs if in_prose else [run for row in rows_of(runs) for run in row]


def _is_tick(value: Run) -> bool:
    return value.text in (check_box(True), check_box(False))


def _label(value: Run, labels: list[Run]) -> Run | None:
    is_tick = _is_tick(value)
    height = min(value.words[0].box.width, value.words[0].box.height)

    def distance(label: Run) -> float:
        """In sizes of its type, and less in the direction in which labels usually stand."""
        drop, before = value.baseline - label.baseline, value.left - label.right
        if abs(drop) < 0.8 * label.size or 0 < -drop < height - label.size:
            if label.left < value.left:
                asks = label.text.endswith((":", "?", "_")) and not is_tick
                return max(0, before) / label.size / (40 if asks else 10) + is_tick
            return (label.left - value.right) / label.size / 3 if is_tick else 9
        if abs(label.left - value.left) < 3 * label.size or label.left < value.left < label.right:
            return abs(drop) / label.size * (0.8 if drop > 0 else 1.6) + is_tick
        return 9

    nearest = min(labels, key=distance, default=None)
    return nearest if nearest and distance(nearest) < 3 else None


def _filled_in(label: Run, values: list[Run]) -> Run:
    """The values take the place of the blanks that are printed for them."""
    words = [part for word in label.words for part in _around_blanks(word)]
    for value in sorted(values, key=lambda value: (round(value.baseline), value.left)):
        beside = abs(value.baseline - label.baseline) < 0.8 * label.size
        later = (at for at, word in enumerate(words) if beside and word.left >= value.left)
        at = next(later, len(words))
        words[at:at] = [_like(label, word) for word in value.words]
    line = Run.of(words)
    return replace(line, text=re.sub(r" (?=[,.;)](?: |$))", "", line.text), stands_alone=True)


def _around_blanks(word: Word) -> list[Word]:
    first, *later = _BLANK.split(word.text)
    parts = [replace(word, text=first), replace(word, text=" ".join(later), left=word.right)]
    return [part for part in parts if part.text.strip()]


def _like(label: Run, word: Word) -> Word:
    return replace(word, baseline=label.baseline, size=label.size, monospaced=label.monospaced)
