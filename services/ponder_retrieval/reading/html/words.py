"""Gathers the words of one block, so that what is shown apart stays apart."""

import re

from ponder_retrieval.reading.draft import Draft
from ponder_retrieval.reading.html.blocks import Quote
from ponder_retrieval.reading.html.look import Look
from ponder_retrieval.reading.office import line
from ponder_retrieval.reading.office.symbols import is_symbol_font

_BULLET = re.compile("[\ue000-\uf8ff]+")  # Only its own font could draw it.
_POWER = re.compile(r"[-−+(]?[knxyijN](?![^\W\d])")  # Not the ending of an ordinal.


class Words:
    def __init__(self, draft: Draft) -> None:
        self.quote = Quote.NONE
        self.indent = ""
        self._line = line.Line(draft)
        self._last = ""
        self._at_edge = False

    def __str__(self) -> str:
        return str(self._line)

    def add(self, text: str, look: Look) -> None:
        text = text if look.keeps_lines else text.replace("\n", " ")
        is_bullet = not (self.started or is_symbol_font(look.font)) and _BULLET.fullmatch(text)
        if look.invisible or is_bullet:
            self._at_edge = True
            return
        if not self.started:
            self.indent += text[: len(text) - len(text.lstrip())]
        if look.shift == "^" and self._last.isdigit() and _POWER.match(text):
            text = f"^{text}"
        elif self._at_edge and self._last.isalnum() and text[:1].isalnum():
            text = f" {text}"
        self._line.add(text, line.Look(False, look.struck, look.shift, look.font))
        self._note(text, look)

    def add_apart(self, text: str, look: Look) -> None:
        """A label or a field's value."""
        if text := text.strip():
            spaced = text if text[0].isalnum() or text in "%$€£" else f" {text} "
            self._line.add_apart(spaced, line.Look(look.invisible, look.struck))
            self._note(text, look)

    def edge(self) -> None:
        """Of a box, which no word or number runs across."""
        self._at_edge = True

    @property
    def started(self) -> bool:
        return bool(self._last)

    def _note(self, text: str, look: Look) -> None:
        if not text.isspace():
            self.quote = look.quote
        if self.started or not text.isspace():
            self._last, self._at_edge = text[-1], False
