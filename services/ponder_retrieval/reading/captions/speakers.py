"""Who says each line, and where another speaker's turn begins."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ponder_retrieval.reading.captions.parsing import Caption
from ponder_retrieval.reading.turns.labels import CHANGE_OF_SPEAKER
from ponder_retrieval.reading.turns.people import Sort, could_be_name, is_field, sort_of

_WITHIN_LINE = re.compile(rf"(?<=[.?!…]) (?={CHANGE_OF_SPEAKER.pattern})")
_WITH_COLON = re.compile(rf"(?:{CHANGE_OF_SPEAKER.pattern})?([^:]{{1,60}}):(?: |$)")
_IN_BRACKETS = re.compile(r"\((?![a-z])(.{0,60})\)$")  # On a line of its own, as Meet has it.


class Speech(NamedTuple):
    """What one speaker says in one caption."""

    caption: Caption
    speaker: str
    opens_turn: bool
    lines: list[str]


def speeches_of(captions: Iterable[Caption]) -> list[Speech]:
    shown = [caption for caption in captions if caption.lines]
    labels = _Labels(shown)
    speeches: list[Speech] = []
    speaker = ""
    for caption in shown:
        for voice, words in _parts(caption):
            name, words = (voice, words) if voice else labels.take(words)
            unnamed_change = name is None and bool(CHANGE_OF_SPEAKER.match(words))
            if name is not None or unnamed_change:
                speaker = name or ""
            if not words.strip("-–—> "):
                continue
            opens_turn = not speeches or unnamed_change or speaker != speeches[-1].speaker
            if opens_turn or speeches[-1].caption is not caption:
                speeches.append(Speech(caption, speaker, opens_turn, []))
            speeches[-1].lines.append(words)
    return speeches


def _parts(caption: Caption) -> Iterator[tuple[str, str]]:
    """Its lines, cut again where two speakers share one. A dash alone is only padding."""
    for voice, words in caption.lines:
        if CHANGE_OF_SPEAKER.match(words) or ">>" in words:
            yield from ((voice, part) for part in _WITHIN_LINE.split(words) if part != "-")
        else:
            yield voice, words


class _Labels:
    """Names written among the words: on most captions or, as Otter has it, on a turn's first."""

    def __init__(self, captions: list[Caption]) -> None:
        self._style, self._names, self._throughout = _WITH_COLON, set[str](), False
        for style, least_lines in ((_WITH_COLON, 1), (_IN_BRACKETS, 2)):
            openings = [c.lines[0] for c in captions if len(c.lines) >= least_lines]
            labels = [style.match(words) for voice, words in openings if not voice]
            names = [label[1] for label in labels if label]
            if 2 * len(names) > len(captions):
                self._style, self._names, self._throughout = style, set(names), True
            elif style is _WITH_COLON:
                self._names = _people_among(names, opens=bool(labels and labels[0]))

    def take(self, words: str) -> tuple[str | None, str]:
        """The name that a line opens with, if it does, and the rest of it."""
        if self._names and (label := self._style.match(words)):
            name = label[1]
            if name in self._names or (self._throughout and (name.istitle() or name.isupper())):
                return name.strip(), words[label.end() :]
        return None, words


def _people_among(labels: list[str], *, opens: bool) -> set[str]:
    """A caption may well begin "Python: ", but then the first has no name, and none comes back."""
    named = [label for label in labels if could_be_name(label) and not label[0].islower()]
    if not named or not (opens or len(named) > len(set(named)) > 1):
        return set()
    people = [name for name in named if not is_field(name) and sort_of(name) is Sort.PERSON]
    return set(people) if len(people) > 1 else set()
