"""The scripts whose words cannot be found by the spaces between them."""

import re
import unicodedata
from itertools import pairwise

HAN = "\u3005-\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
HIRAGANA = "\u3041-\u309f"
KATAKANA = "\u30a1-\u30fa\u30fc-\u30ff\u31f0-\u31ff"
HANGUL = "\uac00-\ud7a3"  # It has spaces, but joins its particles to the word.
_SOUTHEAST_ASIAN = "\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff"
_UNSPACED = (HAN, HIRAGANA, KATAKANA, HANGUL, _SOUTHEAST_ASIAN)
# Devanagari and its sisters, in which compounds and sandhi run words together.
_INDIC = "\u0900-\u0dff"

UNSPACED = re.compile(f"[{''.join(_UNSPACED)}]")
# Japanese changes script where a word or its ending begins.
ONE_SCRIPT = re.compile("|".join([*(f"[{s}]+" for s in _UNSPACED), f"[^{''.join(_UNSPACED)}]+"]))
INDIC = re.compile(f"[{_INDIC}]")
# To `re`, these scripts' vowel signs and tone marks are not part of a word.
SIGNS = "".join(
    sign
    for sign in map(chr, [*range(0x900, 0xF00), *range(0x1000, 0x10A0), *range(0x1780, 0x1800)])
    if unicodedata.category(sign).startswith("M")
)


def pairs(word: str) -> list[str]:
    return [first + second for first, second in pairwise(word)]


def characters_and_pairs(run: str) -> list[str]:
    """Interleaved, so that those of any part of the run stand together among those of the whole."""
    return [piece for pair in pairs(run) for piece in (pair[0], pair)] + [run[-1]]
