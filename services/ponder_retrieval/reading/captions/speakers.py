"""Who says each line, and where another speaker's turn begins."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ponder_retrieval.reading.captions.parsing import Caption

# A dash or `>>` is a change of speaker. A minus sign is not, nor the `--` of a broken sentence.
_CHANGE = r"(?:>>+|[-–—](?![-–—\d])) *"
_OPENS_TURN = re.compile(_CHANGE)
_WITHIN_LINE = re.compile(rf"(?<=[.?!…]) (?={_CHANGE})")
_WITH_COLON = re.compile(rf"(?:{_CHANGE})?([^:]{{1,60}}):(?: |$)")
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
            unnamed_change = name is None and bool(_OPENS_TURN.match(words))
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
        if _OPENS_TURN.match(words) or ">>" in words:
            yield from ((voice, part) for part in _WITHIN_LINE.split(words) if part != "-")
        else:
            yield voice, words


class _Labels:
    """Names written among the words. Where few captions open with one, they were said."""

    def __init__(self, captions: list[Caption]) -> None:
        self._style, self._names = _WITH_COLON, set[str]()
        for style, least_lines in ((_WITH_COLON, 1), (_IN_BRACKETS, 2)):
            openings = [c.lines[0] for c in captions if len(c.lines) >= least_lines]
            labels = [style.match(words) for voice, words in openings if not voice]
            names = [label[1] for label in labels if label]
            if 2 * len(names) > len(captions):
                self._style, self._names = style, set(names)

    def take(self, words: str) -> tuple[str | None, str]:
        """The name that a line opens with, if it does, and the rest of it."""
        label = self._style.match(words) if self._names else None
        if label and (label[1] in self._names or label[1].istitle() or label[1].isupper()):
            return label[1].strip(), words[label.end() :]
        return None, words
