"""What sort of thing a cell shows, going only by its text."""

import re
from enum import Enum, auto
from functools import lru_cache

CURRENCY = r"(?:[A-Z]{0,2}[$¢-¥\u20a0-\u20bf]|USD|EUR|GBP|CHF|JPY|kr\.?|zł|Kč)"
YEAR = re.compile(r"(?:19|20)\d\d")

_MONTH = r"(?:jan|feb|m[aä]r|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]{0,6}\.?"
_PERIOD = re.compile(
    rf"""(?:19|20)\d\d(?:[-/–](?:\d\d){{1,2}})?
    | (?:\d{{4}}[-/.]\d\d?[-/.]\d\d? | \d\d?[-/.]\d\d?[-/.](?:\d\d){{1,2}})(?:[\ T]\d\d?:.*)?
    | \d\d?/(?:19|20)\d\d | \d{{4}}年.{{0,7}}
    | (?:\w+,\ )?(?:\d\d?\.?[-\ ])?{_MONTH}[-\ ']\d{{1,4}}(?:,?\ \d{{4}})? | \d\d?\.?[-\ ]{_MONTH}
    """,
    re.IGNORECASE | re.VERBOSE,
)
_FIGURE = re.compile(
    rf"[-+−(\s]*{CURRENCY}?[-−(\s]*\.?\d[\d.,:/'’\s]*(?:[eE][-+]?\d+|[AP]M|%|{CURRENCY})?\)?"
)
_STAND_IN = re.compile(
    r"\W*|#[A-Z/0]+[!?]?|=.*|n/?a|nan|null|none|tb[acd]|unknown|pending|free|\W*\d.*", re.IGNORECASE
)


class Kind(Enum):
    WORDS = auto()
    FIGURE = auto()
    PERIOD = auto()
    """A date, a month or a year."""
    STAND_IN = auto()
    """For a figure that is missing, or that has words with it, or is a range."""


def kind_of(cell: str) -> Kind:
    return Kind.WORDS if len(cell) > 60 else _kind_of_short(cell)


@lru_cache(maxsize=4096)
def _kind_of_short(cell: str) -> Kind:
    if _PERIOD.fullmatch(cell):
        return Kind.PERIOD
    if _FIGURE.fullmatch(cell):
        return Kind.FIGURE
    return Kind.STAND_IN if _STAND_IN.fullmatch(cell) else Kind.WORDS


def usual_kind(cells: list[str]) -> Kind | None:
    """That of most of a column's cells, if there is one."""
    kinds: list[Kind] = [kind for kind in map(kind_of, cells) if kind is not Kind.STAND_IN]
    if Kind.FIGURE in kinds and kinds.count(Kind.PERIOD) < 0.9 * len(kinds):
        # Some amounts look like years.
        kinds = [Kind.FIGURE if kind is Kind.PERIOD else kind for kind in kinds]
    return next((kind for kind in Kind if 3 * kinds.count(kind) >= 2 * len(kinds) > 0), None)


def holds_figures(cells: list[str]) -> bool:
    """Bare, or with words after them, as in `844 (49.8%)` and `12 sec`."""
    if usual := usual_kind(cells):
        return usual is Kind.FIGURE
    return 3 * sum(cell[0].isdigit() for cell in cells) >= 2 * len(cells) > 0


def pattern_of(cell: str) -> str:
    """The same for `INV-07` as for `INV-112`, and for any two addresses. Empty for plain words."""
    if address := re.fullmatch(r"[^\s@]+(@)\S+|(http)s?://\S+", cell[:200]):
        return address[1] or address[2]
    return re.sub(r"\d+", "0", cell) if re.search(r"\d", cell) else ""
