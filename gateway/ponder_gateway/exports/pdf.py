"""The tree as a PDF. Typst sets it, and is given it as JSON, so no word is ever read as markup."""

import json
import re
import unicodedata
from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from typing import TYPE_CHECKING

from ponder.codec import Json
from ponder.text.scripts import HANGUL, HIRAGANA, KATAKANA
from ponder_gateway.exports.tree import Node

if TYPE_CHECKING:
    import typst

_TEMPLATE = Path(__file__).with_name("report.typ")
_FONT_PACKAGES = (
    "fontpkg_noto_sans",
    "fontpkg_noto_sans_devanagari",
    "fontpkg_noto_sans_khmer",
    "fontpkg_noto_sans_thai",
    "weblate_fonts",
)
# These languages draw the characters that they share with Chinese in their own way.
_HAN_LANGUAGES = {"ja": re.compile(f"[{HIRAGANA}{KATAKANA}]"), "ko": re.compile(f"[{HANGUL}]")}


def render(document: Node, *, system_fonts: bool = True) -> bytes:
    """The system's fonts serve for what Ponder's own lack, and its Noto for any script."""
    import typst

    report = {"document": _described(document), "title": document.children[0].words}
    return typst.compile(
        _TEMPLATE, font_paths=_fonts(system_fonts), sys_inputs={"report": json.dumps(report)}
    )


@cache
def _fonts(system_fonts: bool) -> "typst.Fonts":
    import typst

    folders = [str(distribution(name).locate_file(name)) for name in _FONT_PACKAGES]
    return typst.Fonts(include_system_fonts=system_fonts, font_paths=folders)


def _described(node: Node) -> Json:
    words = node.words
    directions = (d for d in map(unicodedata.bidirectional, words) if d in ("L", "R", "AL"))
    return {
        "kind": node.kind,
        "text": node.text,
        "number": node.number,
        "numeric": node.numeric,
        "scale": node.scale and node.scale._asdict(),
        "children": list(map(_described, node.children)),
        "rtl": next(directions, "L") != "L",
        "lang": next((lang for lang, its in _HAN_LANGUAGES.items() if its.search(words)), "en"),
    }
