"""What the fonts that have symbols in place of letters show."""

import re

UNKNOWN = "\ufffd"


def _from(code: int, shown: str) -> dict[int, str]:
    return dict(enumerate(shown, code))


_SYMBOL = (
    _from(0x20, " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_")
    | _from(0x60, "‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼")
    | _from(0xA0, "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉")
    | _from(0xD0, "∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪")
    | _from(0xF1, "⟩∫⌠⎮⌡⎞⎟⎠⎤⎥⎦⎫⎬⎭")
)
_WINGDINGS = (
    _from(
        0x20, " ✏✂✁👓🔔📖🕯☎✆✉✉📪📫📬📭📁📂📄📄📄🗄⌛⌨🖱🖲💻🖴💾💾✇✍✍✌👌👍👎☜☞☝☟🖐☺😐☹💣☠⚐⚑✈☼💧❄✝✞✝✠✡☪☯ॐ☸"
    )
    | _from(0x6C, "●❍■□□❑❒⬧⧫◆❖⬥☒⮹⌘❀✿❝❞")
    | _from(0x80, "⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿")
    | _from(0x9E, "·•▪○○○◉◎○▪☐▲✦★✶✴✹✵")
    | _from(0xD5, "⌫⌦⮘➢⮙⮛⮈➲⮉⮋←→↑↓↖↗↙↘←→↑↓↖↗↙↘⇦⇨⇧⇩⬄⇳⬁⬀⬃⬂▭▫✗✓☒☑")
)
_FONTS = {
    "symbol": _SYMBOL,
    "symbol mt": _SYMBOL,
    "wingdings": _WINGDINGS,
    "wingdings 2": _from(0x4F, "✗✓☒☑☒☒⊗⊗⦸⦸")
    | _from(0x69, "⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿")
    | _from(0x95, "•●●●○○○◉⦿⦿▪■■■☐☐☐☐")
    | {0x2A: "☐", 0x30: "▭", 0x35: "☐"},
    "wingdings 3": _from(0x21, "←→↑↓↖↗↙↘") | _from(0x66, "←→↑↓↖↗↙↘↔↕▲▼△▽◀▶◁▷◣◢◤◥◀▶"),
    "webdings": _from(0x33, "◀▶▲▼") | {0x3D: "●", 0x61: "✓", 0x63: "☐", 0x67: "■", 0x72: "✗"},
    "zapf dingbats": {code: chr(0x26E0 + code) for code in range(0x33, 0x48)},
}
_FONTS["zapfdingbats"] = _FONTS["monotype sorts"] = _FONTS["zapf dingbats"]
# Such a font's characters are kept either as they were typed, or moved to a private range.
_TYPED_OR_MOVED = re.compile("[\x21-\x9f\xa1-\xff\uf020-\uf0ff]")
_MOVED = re.compile("[\uf020-\uf0ff]")


def is_symbol_font(font: str) -> bool:
    return font.lower() in _FONTS


def in_font(text: str, font: str) -> str:
    """A symbol that has no known character becomes `UNKNOWN`."""
    if table := _FONTS.get(font.lower()):
        shown = {0x20: " "} | table
        return _TYPED_OR_MOVED.sub(lambda one: shown.get(ord(one[0]) & 0xFF, UNKNOWN), text)
    return text if text.isascii() else _MOVED.sub(UNKNOWN, text)


def moved_in_font(text: str, font: str) -> str:
    """For a font that is named only for the characters in the private range."""
    return _MOVED.sub(lambda one: in_font(one[0], font), text)


def check_box(checked: bool) -> str:
    return "☒" if checked else "☐"
