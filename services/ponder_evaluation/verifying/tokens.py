"""Reads a sentence as words, names, numbers and negations, each spelled one way."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from ponder.text import STOP_WORDS, WORD, fold, stem
from ponder.text.numerals import CARDINAL, MONTHS, ORDINAL, SCALES, value_of


class Kind(Enum):
    FILLER = auto()
    WORD = auto()
    NAME = auto()
    NUMBER = auto()
    MONTH = auto()
    NEGATION = auto()
    # Punctuation that ends a clause, and so a negation's reach.
    BREAK = auto()


@dataclass(frozen=True)
class Token:
    text: str
    key: str
    kind: Kind

    @property
    def is_particular(self) -> bool:
        """A paraphrase may change any other word, but not one of these."""
        return self.kind in (Kind.NAME, Kind.NUMBER, Kind.MONTH)

    @property
    def has_meaning(self) -> bool:
        return self.is_particular or self.kind is Kind.WORD


_MONTH_KEYS = {form: month for month in MONTHS.split() for form in (month, month[:3])}
_MONTH_KEYS["sept"] = "september"
# These are numbers when a source has them, but too often mean something else to be demanded of it.
LOOSE_NUMBERS = frozenset({"one", "first", "second"})
_FILLERS = STOP_WORDS | {"according", "however", "therefore", "thus", "yes", "although", "called"}
_FILLERS |= {"additionally", "furthermore", "moreover", "meanwhile", "overall", "named", "may"}
_OPENER = re.compile(r"\w+(?:ed|ing|ly|ers|ists|ions|ies)|born|most|many|other|later|since|people")

_TOKEN = re.compile(
    r"(?P<iso>\b\d{4}-(?:0[1-9]|1[0-2])-\d\d\b)"
    rf"|(?P<number>(?:\d{{1,3}}(?:,\d{{3}})+(?!\d)|\d+)(?:\.\d+)?|{ORDINAL}|{CARDINAL})"
    rf"(?:(?:st|nd|rd|th|s)\b)?(?P<scales>{SCALES})"
    r"|(?P<emphasis>\bnot (?:only|just)\b|^no(?=[,.!]|$)|\bno\.(?= ?\d)|\bor not\b)"
    r"|(?P<negation>\b(?:not|no|never|none|neither|nor|nobody|nothing|without|cannot|unable"
    r"|(?:fail|refus|declin)\w+(?= to\b))\b|\b\w+n['’]t\b)"
    r"|(?P<initials>\b(?:[^\W\d_]\.){2,})"
    rf"|(?P<word>{WORD.pattern})|(?P<percent>%)|[,;:()]",
    re.IGNORECASE,
)


def tokens_of(sentence: str) -> list[Token]:
    found: list[Token] = []
    for match in _TOKEN.finditer(sentence):
        text = match[0]
        if match["iso"]:
            year, month, day = map(int, text.split("-"))
            found.append(Token(text, str(day), Kind.NUMBER))
            found.append(Token(text, MONTHS.split()[month - 1], Kind.MONTH))
            found.append(Token(text, str(year), Kind.NUMBER))
        elif match["number"]:
            found.append(Token(text, _value(match["number"], match["scales"]), Kind.NUMBER))
        elif match["negation"] and not (found and text.istitle()):  # as in a film's title
            found.append(Token(text, "not", Kind.NEGATION))
        elif match["emphasis"] or match["negation"]:
            found.append(Token(text, fold(text), Kind.FILLER))
        elif match["percent"]:
            found.append(Token(text, "percent", Kind.WORD))
        elif match["word"] or match["initials"]:
            found.append(_word(text, sentence[match.end() : match.end() + 2], opens=not found))
        else:
            found.append(Token(text, text, Kind.BREAK))
    return found


def _word(text: str, following: str, *, opens: bool) -> Token:
    plain = fold(text).replace(".", "")
    capital = text[0].isupper()
    if capital and plain in _MONTH_KEYS:
        return Token(text, _MONTH_KEYS[plain], Kind.MONTH)
    if plain in _FILLERS and not (text.isupper() and len(text) > 1):
        return Token(text, plain, Kind.FILLER)
    # Any word is capitalised when it opens a sentence.
    ordinary = opens and (following.startswith(",") or _OPENER.fullmatch(plain))
    is_name = capital and len(text) > 1 and not (ordinary and not following[1:].isupper())
    return Token(text, stem(plain), Kind.NAME if is_name else Kind.WORD)


def _value(number: str, scales: str) -> str:
    written = f"{value_of(number, scales):f}"
    return written.rstrip("0").rstrip(".") if "." in written else written
