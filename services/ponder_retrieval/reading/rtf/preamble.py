"""What rich text declares before its body: fonts and their code pages, styles and lists."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ponder_retrieval.reading.office.lists import LEVELS, Level, Tally
from ponder_retrieval.reading.office.package import chosen_title
from ponder_retrieval.reading.office.symbols import is_symbol_font
from ponder_retrieval.reading.rtf.code_pages import CODE_PAGES, codec_of
from ponder_retrieval.reading.rtf.groups import Group, Word

_PLATFORMS = {"mac": 10000, "pc": 437, "pca": 850}
_NUMERALS = {1: "upperRoman", 2: "lowerRoman", 3: "upperLetter", 4: "lowerLetter", 5: "ordinal"}
_NUMERALS |= {6: "cardinalText", 7: "ordinalText", 22: "decimalZero", 23: "bullet", 255: "none"}


class Font(NamedTuple):
    name: str
    codec: str

    def decode(self, text: str) -> str:
        return text if text.isascii() else text.encode("latin-1").decode(self.codec, "replace")


class Style(NamedTuple):
    name: str = ""
    outline_level: int = 9


class Preamble:
    def __init__(self, root: Group) -> None:
        self.settings = settings = root.settings()
        platform = next((page for name, page in _PLATFORMS.items() if name in settings), 1252)
        self._usual = Font("", codec_of(settings.get("ansicpg") or platform))
        self._fonts = {
            number: font for table in root.groups("fonttbl") for number, font in self._listed(table)
        }
        self.styles = {
            style.settings().get("s", 0): Style(
                self._name_of(style), style.settings().get("outlinelevel", 9)
            )
            for style in root.group("stylesheet")
            if isinstance(style, Group) and not style.is_optional
        }
        self.title = chosen_title(self.text_of(root.group("info").group("title")))
        noted = (root.group("info").group(name).settings() for name in ("revtim", "creatim"))
        self.dates = ["-".join(str(day.get(n)) for n in ("yr", "mo", "dy")) for day in noted]
        schemes = {
            scheme.settings().get("listid"): dict(
                zip(range(LEVELS), map(self._level, scheme.groups("listlevel")), strict=False)
            )
            for scheme in root.group("listtable").groups("list")
        }
        uses = map(Group.settings, root.group("listoverridetable").groups("listoverride"))
        self._lists = {use.get("ls"): schemes.get(use.get("listid"), {}) for use in uses}
        self._tallies: defaultdict[int, Tally] = defaultdict(Tally)

    def font(self, number: int | None) -> Font:
        return self._fonts.get(
            self.settings.get("deff", -1) if number is None else number, self._usual
        )

    def next_marker(self, list_id: int, depth: int) -> str:
        levels = self._lists.get(list_id, {})
        return self._tallies[list_id].next(levels, depth) if depth in levels else ""

    def text_of(self, group: Group) -> str:
        """Of a name or a setting, which has no formatting."""
        pieces = []
        for item in group:
            if isinstance(item, str):
                pieces.append(self._usual.decode(item))
            elif isinstance(item, Word):
                pieces.append(chr(item.number % 2**16) if item.name == "u" else "")
            elif not item.is_optional:
                pieces.append(self.text_of(item))
        return "".join(pieces)

    def _name_of(self, entry: Group) -> str:
        return self.text_of(entry).partition(";")[0].strip()

    def _listed(self, table: Group) -> Iterator[tuple[int, Font]]:
        """Each font is in a group of its own, or they just follow each other."""
        entries = [Group()]
        for item in table:
            for each in item if isinstance(item, Group) and not item.is_optional else [item]:
                if isinstance(each, Word) and each.name == "f":
                    entries.append(Group())
                entries[-1].append(each)
        for entry in entries[1:]:
            settings, name = entry.settings(), self._name_of(entry)
            page = settings.get("cpg") or CODE_PAGES.get(settings.get("fcharset", -1))
            if is_symbol_font(name):
                codec = "latin-1"
            elif page and (page, self._usual.codec) != (1252, "utf-8"):
                codec = codec_of(page)
            else:
                codec = self._usual.codec
            yield settings["f"], Font(name, codec)

    def _level(self, level: Group) -> Level:
        """Its pattern opens with its length, and has a byte for the count of each level."""
        settings = level.settings()
        written = self.text_of(level.group("leveltext"))[1:].removesuffix(";")
        return Level(
            _NUMERALS.get(settings.get("levelnfc", 0), "decimal"),
            written.translate({depth: f"%{depth + 1}" for depth in range(9)}),
            start=settings.get("levelstartat", 1),
            in_digits=bool(settings.get("levellegal")),
        )
