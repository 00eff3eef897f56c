"""Joins the runs of a paragraph into the words that it shows."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from ponder_retrieval.reading.draft import Draft
from ponder_retrieval.reading.office.symbols import UNKNOWN, in_font

_SMALLEST_PICTURE = 10
_QUOTED_CHARACTERS = 120
_ENDS_IN_NUMBER = re.compile(r"\d[.,]?$")
_STARTS_NUMBER = re.compile(r"[-−–+.,]?\d")
# A sign, a number after ) or %, or a letter after a number that does not make it an ordinal.
_POWER = re.compile(r"[\w)][-−–]|[)%]\d|\d(?!st|[nr]d|th|re|[eèo])[^\W\d]", re.I)
_RAISED_FRACTION = re.compile(r"\^(\d+[/⁄])$")
# What programs fill in when the author has not described a picture.
_NO_DESCRIPTION = re.compile(
    r"\W*|(?:picture|image|graphic|grafik|imagen|bild)\s*\d*|(?:https?|file|cid):\S*|[a-z]:\\.*"
    r"|.*\.(?:png|jpe?g|gif|bmp|tiff?|[ew]mf|svg|webp)"
    r"|.*(?:automatically generated|AI-generated content may be incorrect).*",
    re.I | re.S,
)
_STOCK_PROMPT = re.compile(r"\W*(?:click (?:or tap |here )+to enter .*|choose an item\W*|)", re.I)


class Look(NamedTuple):
    hidden: bool = False
    struck: bool = False
    shift: str = ""  # ^ if it is raised, and _ if it is lowered.
    font: str = ""
    bold: bool = False


PLAIN = Look()


class Line:
    """Whatever it drops that a person would see is counted in the draft."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._pieces: list[str] = []
        self._shift = ""
        self._striking = False
        self._apart = False  # Whether the next word must not touch the last.
        self._ranges: dict[str, slice] = {}
        self.bold = True  # Whether all of its words are.

    def __str__(self) -> str:
        return self.unstripped().strip()

    def unstripped(self) -> str:
        return "".join(self._pieces)

    def add(self, text: str, look: Look = PLAIN) -> None:
        if not text or look.hidden:
            return
        if look.struck:
            self._strike(text)
            return
        shown = in_font(text, look.font)
        if UNKNOWN in shown:
            self._draft.leave_out("symbol", shown.count(UNKNOWN))
        if self._pieces and (self._apart or look.shift != self._shift):
            shown = self._joint(shown, look.shift) + shown
        self._pieces.append(shown)
        self.bold = self.bold and (look.bold or shown.isspace())
        self._shift, self._apart = look.shift, False
        self._striking = self._striking and shown.isspace()

    def add_apart(self, text: str, look: Look = PLAIN) -> None:
        """Something that is seen as a thing of its own, such as a formula or a field's value."""
        if text and not look.hidden:
            self._apart = True
            self.add(text, Look(struck=look.struck, bold=self.bold))
            self._apart = True

    def add_picture(self, description: str = "", size: Iterable[float] = ()) -> None:
        """Its sides are in points. A thin one is a rule or a bullet."""
        if not _NO_DESCRIPTION.fullmatch(description.strip()[:2000]):
            self.add_apart(description.strip())
        elif not any(0 < side < _SMALLEST_PICTURE for side in size):
            self.leave_out("picture")

    def add_prompt(self, prompt: str) -> None:
        """What a field shows until it is filled in, which must not pass for its value."""
        if _STOCK_PROMPT.fullmatch(prompt):
            self.leave_out("empty form field")
        else:
            self.add_apart(f"[{prompt.strip('[]<> ')}]")

    def leave_out(self, thing: str) -> None:
        self._draft.leave_out(thing)
        self._apart = True

    def start_range(self, key: str) -> None:
        self._ranges.setdefault(key, slice(len(self._pieces), None))

    def end_range(self, key: str) -> None:
        start = self._ranges[key].start if key in self._ranges else 0
        self._ranges[key] = slice(start, len(self._pieces))

    def ranges(self) -> dict[str, str]:
        """The opening words of each. One that marks only a point stands for the whole line."""
        return {
            key: _opening(self._pieces, span) or _opening(self._pieces, slice(0, None))
            for key, span in self._ranges.items()
        }

    def _strike(self, text: str) -> None:
        if not self._striking and not text.isspace():
            self._draft.leave_out("struck-out passage")
            self._striking = True
        self._apart = self._apart or any(map(str.isspace, text))

    def _joint(self, text: str, shift: str) -> str:
        """What keeps two runs from reading as one word, or as another number."""
        before = "".join(self._pieces[-2:])[-2:]
        if self._apart:
            ends = before[-1].isalnum() or before[-1] in ".,:;!?%)]"
            return " " if ends and (text[0].isalnum() or text[0] in "([$€£") else ""
        if shift == "_" and (whole := _RAISED_FRACTION.search("".join(self._pieces[-2:]))):
            # Three and a raised one over a lowered four is not three to the power of anything.
            self._pieces[-2:] = [whole.string[: whole.start()], f" {whole[1]}"]
        elif _ENDS_IN_NUMBER.search(before) and _STARTS_NUMBER.match(text):
            return shift or " "
        elif shift == "^" and _POWER.match(before[-1] + text[:3]):
            return shift
        return ""


def _opening(pieces: list[str], span: slice) -> str:
    taken = range(len(pieces))[span][:_QUOTED_CHARACTERS]
    words = " ".join("".join(pieces[at][: 2 * _QUOTED_CHARACTERS] for at in taken).split())
    return words if len(words) <= _QUOTED_CHARACTERS else f"{_cut(words)} …"


def _cut(words: str) -> str:
    """Between words where there are spaces, so that no number is cut short."""
    return words[:_QUOTED_CHARACTERS].rpartition(" ")[0] or words[:_QUOTED_CHARACTERS]
