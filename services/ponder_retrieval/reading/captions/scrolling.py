"""Live and automatic captions scroll: each shows the end of the last one again, and adds to it.

People repeat themselves too, so words are dropped only where the captions plainly scroll.
"""

from collections.abc import Iterator
from itertools import groupby, pairwise
from operator import itemgetter
from typing import NamedTuple

from ponder_retrieval.reading.captions.parsing import Caption, Line

_FLASH_MS = 50  # Too brief to be speech. YouTube puts one between each line and the next.
_PAUSE_MS = 500
_MOVES_OF_A_SCROLL = 3
_MAX_WORDS_ON_SCREEN = 200


class _Step(NamedTuple):
    caption: Caption
    fresh: list[Line]

    @property
    def repeats(self) -> bool:
        return self.fresh != self.caption.lines

    @property
    def moves(self) -> bool:
        """Whether it repeats more than chance would, and then goes on."""
        lines = self.caption.lines
        return bool(self.fresh) and (
            len(self.fresh) < len(lines) or len(_words(self.fresh)) < len(_words(lines)) - 1
        )


def unrolled(captions: list[Caption]) -> Iterator[Caption]:
    """Each with only the words that it is the first to show."""
    yield from captions[:1]
    steps = [_Step(now, _fresh(before, now)) for before, now in pairwise(captions)]
    spoken = [step for step in steps if step.caption.lines]
    mostly = 2 * sum(step.repeats for step in spoken) >= len(spoken)
    throughout = mostly and any(step.moves for step in spoken)
    for _, stretch in groupby(spoken, key=lambda step: step.repeats):
        run = list(stretch)
        scrolls = throughout or sum(step.moves for step in run) >= _MOVES_OF_A_SCROLL
        for caption, fresh in run:
            yield caption._replace(lines=fresh) if scrolls or _flashes(caption) else caption


def _fresh(before: Caption, now: Caption) -> list[Line]:
    old, new = _words(before.lines), _words(now.lines)
    if max(len(old), len(new)) > _MAX_WORDS_ON_SCREEN:
        return now.lines
    for kept in range(len(now.lines) - 1, 0, -1):
        if before.lines[-kept:] == now.lines[:kept]:
            return now.lines[kept:]
    if old[-len(new) :] == new:
        lingers = now.start_ms - before.end_ms <= _PAUSE_MS and not _flashes(before)
        return [] if lingers or _flashes(now) else now.lines
    for kept in range(min(len(old), len(new) - 1), 0, -1):
        if (kept > 1 or len(old) == 1) and old[-kept:] == new[:kept]:
            by_voice = groupby(new[kept:], key=itemgetter(0))
            return [Line(voice, " ".join(word for _, word in said)) for voice, said in by_voice]
    return now.lines


def _words(lines: list[Line]) -> list[tuple[str, str]]:
    return [(line.voice, word) for line in lines for word in line.words.split()]


def _flashes(caption: Caption) -> bool:
    return 0 < caption.end_ms - caption.start_ms < _FLASH_MS
