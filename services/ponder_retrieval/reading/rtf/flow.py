"""Reads one flow of rich text: the body, or a note, a header or a text box."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from lxml import etree

from ponder_retrieval.reading.decoding import storable
from ponder_retrieval.reading.draft import Draft
from ponder_retrieval.reading.office.blocks import Block, Paragraph, paragraph, plain
from ponder_retrieval.reading.office.fields import add_from_code
from ponder_retrieval.reading.office.formulas import from_office
from ponder_retrieval.reading.office.line import Line
from ponder_retrieval.reading.office.lists import bullet
from ponder_retrieval.reading.office.margins import Margins
from ponder_retrieval.reading.office.numerals import numeral
from ponder_retrieval.reading.office.symbols import check_box, is_symbol_font, moved_in_font
from ponder_retrieval.reading.rtf.groups import Group, Word
from ponder_retrieval.reading.rtf.preamble import Font, Preamble, Style
from ponder_retrieval.reading.rtf.rows import Nest, RowPlan
from ponder_retrieval.reading.rtf.state import FORMATTING, State

_CHARACTERS = {"line": "\n", "page": "\n", "column": "\n", "tab": "\t", "~": " ", "_": "-"}
_CHARACTERS |= {"emdash": "—", "endash": "–", "emspace": " ", "enspace": " ", "qmspace": " "}
_CHARACTERS |= {"lquote": "‘", "rquote": "’", "ldblquote": "“", "rdblquote": "”", "bullet": "•"}
_CHARACTERS |= {"zwj": "\u200d", "zwnj": "\u200c"}
_CHARACTERS |= {f"{how}tabq{side}": "\t" for how in ("pmar", "pind") for side in "lcr"}
_NEVER_SHOWN = {"fonttbl", "colortbl", "stylesheet", "info", "listtable", "listoverridetable"}
_NEVER_SHOWN |= {"nonshppict", "nonesttables", "xe", "tc", "tcn", "pn", "fldinst", "revtbl"}
_NEVER_SHOWN |= {"ftnsep", "ftnsepc", "aftnsep", "aftnsepc", "template", "bkmkstart", "bkmkend"}
# Headers and footers, with the setting without which each is not shown.
_RUNNING = {
    f"{place}{pages}": setting
    for place in ("header", "footer")
    for pages, setting in {"": "rtf", "r": "rtf", "l": "facingp", "f": "titlepg"}.items()
}
_NOTE_NUMERALS = {"ar": "decimal", "alc": "lowerLetter", "auc": "upperLetter"}
_NOTE_NUMERALS |= {"rlc": "lowerRoman", "ruc": "upperRoman", "chi": "chicago"}
_NOT_CHOSEN = 25
_TWIPS_PER_POINT = 20


@dataclass
class Reading:
    """What all the flows of a file share."""

    draft: Draft
    margins: Margins
    preamble: Preamble
    notes: Counter[str] = field(default_factory=Counter)


class Flow:
    def __init__(self, reading: Reading) -> None:
        self._reading, self._preamble = reading, reading.preamble
        self._nest = Nest()
        self._plans = [RowPlan()]
        self._line = Line(reading.draft)
        self._floating: list[Block] = []
        self._marker: str | None = None
        self._author = ""

    def read(self, group: Group, font: int | None = None) -> list[Block]:
        state = self._walk(group, State(font=font))
        if str(self._line) or self._floating:
            self._end_paragraph(state, 0)
        return self._nest.blocks()

    def _aside(self, group: Group, state: State) -> list[Block]:
        return Flow(self._reading).read(group, state.font)

    def _walk(self, group: Group, state: State) -> State:
        for item in group:
            if isinstance(item, Word):
                if item.name in FORMATTING:
                    state = state.after(item)
                else:
                    self._obey(item, state)
            elif isinstance(item, str):
                font = self._font(state)
                self._line.add(font.decode(item), state.look(font.name))
            elif (name := item.name) not in _NEVER_SHOWN:
                self._enter(name, item, state)
        return state

    def _font(self, state: State) -> Font:
        font = self._preamble.font(state.font)
        if state.is_wide and state.wide_font is not None and not is_symbol_font(font.name):
            wide = self._preamble.font(state.wide_font)
            return wide if wide.codec.startswith(("cp9", "gb")) else font
        return font

    def _obey(self, word: Word, state: State) -> None:
        plan = self._plans[-1]
        match word.name:
            case "u":
                shown = moved_in_font(chr(word.number % 2**16), self._font(state).name)
                self._line.add(shown, state.look())
            case name if name in _CHARACTERS:
                self._line.add(_CHARACTERS[name], state.look())
            case "par" | "sect" if state.deleted or (state.hidden and not str(self._line)):
                self._marker = self._marker if str(self._line) else None
            case "par" if state.drop_cap:
                pass  # It is the first letter of the next.
            case "par" | "sect":
                self._end_paragraph(state, max(state.table_depth, bool(state.in_table)))
            case "cell" | "nestcell":
                depth = 1 if word.name == "cell" else max(2, state.table_depth)
                self._end_paragraph(state, depth)
                self._nest.end_cell(depth)
            case "row" | "nestrow":
                self._nest.end_row(1 if word.name == "row" else max(2, state.table_depth), plan)
            case "trowd":
                self._plans[-1] = RowPlan()
            case "trhdr":
                plan.is_header = True
            case "clvmrg" | "clmrg":
                plan.next_merge = "above" if word.name == "clvmrg" else "left"
            case "cellx":
                plan.add_cell(word.number)

    def _end_paragraph(self, state: State, depth: int) -> None:
        """The marker that was saved with it is trusted over one that is worked out."""
        counted = self._preamble.next_marker(state.list_id, state.list_level)
        style = self._preamble.styles.get(state.style, Style())
        level = style.outline_level if state.outline_level is None else state.outline_level
        block = paragraph(
            self._line,
            counted if self._marker is None else self._marker,
            state.list_level + 1,
            style.name,
            level + 1 if 0 <= level < 9 else None,
        )
        self._reading.margins.find_subjects(self._line)
        self._nest.add(depth, [block] * bool(block.words or block.marker) + self._floating)
        self._line, self._floating, self._marker = Line(self._reading.draft), [], None

    def _enter(self, name: str, group: Group, state: State) -> None:
        line, text_of = self._line, self._preamble.text_of
        match name:
            case "listtext" | "pntext":
                shown = plain(Flow(Reading(Draft(), Margins(), self._preamble)).read(group))
                self._marker = _marker(shown)
            case "field":
                self._add_field(group, state)
            case "upr":
                self._walk(group.group("ud"), state)
            case "nesttableprops":
                self._plans.append(RowPlan())
                self._walk(group, state)
                self._plans.pop()
            case "atrfstart":
                line.start_range(text_of(group).strip())
            case "atrfend":
                line.end_range(text_of(group).strip())
            case "atnauthor":
                self._author = text_of(group).strip()
            case "annotation":
                key = text_of(group.group("atnref")).strip() or f"at {id(group)}"
                line.start_range(key)
                self._reading.margins.add_comment(key, self._author, self._aside(group, state))
            case _ if name in _RUNNING:
                if _RUNNING[name] in self._preamble.settings or name[-1] == "r":
                    self._reading.margins.add_running(self._aside(group, state))
            case "footnote" | "mmath" | "pict" | "shppict" | "object" | "shp" | "shpgrp" | "do":
                if not state.look().hidden:
                    self._add_object(name, group, state)
            case "NeXTGraphic":
                line.add_picture()
            case _ if not group.is_optional:
                self._walk(group, state)

    def _add_field(self, group: Group, state: State) -> None:
        code, result = group.group("fldinst"), group.group("fldrslt")
        form = code.group("formfield")
        settings = form.settings() | form.group("fftype").settings()
        chosen = settings.get("ffres", _NOT_CHOSEN)
        chosen = settings.get("ffdefres", 0) if chosen == _NOT_CHOSEN else chosen
        choices = [self._preamble.text_of(choice) for choice in form.groups("ffl")]
        if settings.get("fftype") == 1:
            self._line.add_apart(check_box(bool(chosen)), state.look())
        elif 0 <= chosen < len(choices):
            self._line.add_apart(choices[chosen], state.look())
        else:
            self._walk(result, state)
            if not self._preamble.text_of(result):
                add_from_code(self._line, self._preamble.text_of(code), state.look())

    def _add_object(self, name: str, group: Group, state: State) -> None:
        match name:
            case "footnote":
                kind = "endnote" if "ftnalt" in group.settings() else "footnote"
                self._reading.notes[kind] += 1
                number = self._note_number(kind)
                self._reading.margins.add_note(self._line, kind, number, self._aside(group, state))
            case "mmath":
                self._line.add_apart(from_office(self._equation(group)), state.look())
            case "pict" | "shppict":
                picture = group if name == "pict" else group.group("pict")
                size = picture.settings()
                sides = [
                    size.get(f"pic{side}goal", 0) * size.get(f"picscale{axis}", 100) / 100
                    for side, axis in ("wx", "hy")
                ]
                description = self._properties(picture).get("wzDescription", "")
                self._line.add_picture(description, (side / _TWIPS_PER_POINT for side in sides))
            case "object":
                self._line.leave_out("embedded object")
            case "do":
                self._floating += self._aside(group.group("dptxbxtext"), state)
            case _:
                self._add_shape(group.group("shpinst"), state)

    def _note_number(self, kind: str) -> str:
        prefix, style = ("aftn", "lowerRoman") if kind == "endnote" else ("ftn", "decimal")
        settings = self._preamble.settings
        declared = (its for key, its in _NOTE_NUMERALS.items() if f"{prefix}n{key}" in settings)
        style = next(declared, style)
        return numeral(settings.get(f"{prefix}start", 1) + self._reading.notes[kind] - 1, style)

    def _add_shape(self, shape: Group, state: State) -> None:
        properties = self._properties(shape)
        if properties.get("fHidden") == "1":
            return
        if "pib" in properties:
            self._line.add_picture(properties.get("wzDescription", ""))
        if words := properties.get("gtextUNICODE"):  # WordArt, or a watermark.
            self._floating.append(Paragraph(words))
        for inner in shape.groups("shptxt", "shp", "shpgrp", "shprslt"):
            if inner.name == "shptxt":
                self._floating += self._aside(inner, state)
            elif inner.name != "shprslt":
                self._add_shape(inner.group("shpinst"), state)

    def _properties(self, shape: Group) -> dict[str, str]:
        text_of = self._preamble.text_of
        own = (each for each in shape.groups("sp", "shptxt", "shp", "shpgrp") if each.name == "sp")
        return {text_of(each.group("sn")).strip(): text_of(each.group("sv")) for each in own}

    def _equation(self, group: Group) -> Any:
        """Its groups are the elements of Word's equations, each with an m before its name."""
        name, words = group.name.removeprefix("m"), self._preamble.text_of(group)
        element = etree.Element(name if name.isalpha() else "box")
        printable = "".join(filter(str.isprintable, storable(words)))
        if name == "r":
            etree.SubElement(element, "t").text = printable
        elif name in ("chr", "begChr", "endChr", "sepChr", "type"):
            element.set("val", printable.strip())
        elif name != "mathPict":
            element.extend(self._equation(inner) for inner in group if isinstance(inner, Group))
        return element


def _marker(shown: str) -> str:
    """Word writes one of its bullets as the letter o."""
    if any(map(str.isalnum, shown)) and shown != "o":
        return " ".join(shown.split())
    return bullet(shown) if shown else ""
