"""Numbers and months as English writes them."""

from decimal import Decimal

MONTHS = "january february march april may june july august september october november december"
UNITS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen"""
_ORDINALS = """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth
    thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"""
TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {word: value for value, word in enumerate(UNITS.split())}
_VALUES |= {word: value for value, word in enumerate(_ORDINALS.split(), 1)}
_VALUES |= {word: 10 * tens for tens, word in enumerate(TENS.split(), 2)}
_POWERS = {"hundred": 2, "thousand": 3, "million": 6, "billion": 9, "bn": 9, "trillion": 12}

_ANY_TEN, _ANY_UNIT, _ANY_ORDINAL = ("|".join(kind.split()) for kind in (TENS, UNITS, _ORDINALS))
CARDINAL = rf"\b(?:(?:{_ANY_TEN})(?:[ -](?:{_ANY_UNIT}))?|{_ANY_UNIT})\b"
ORDINAL = rf"\b(?:(?:{_ANY_TEN})-)?(?:{_ANY_ORDINAL})\b"
SCALES = rf"(?:[ -]?(?:{'|'.join(_POWERS)})\b)*"


def value_of(number: str, scales: str) -> Decimal:
    """Of digits, a cardinal or an ordinal, with the words that scale it."""
    in_words = sum(_VALUES.get(word, 0) for word in number.lower().replace("-", " ").split())
    value = Decimal(number.replace(",", "") if number[0].isdigit() else in_words)
    return value.scaleb(sum(power for word, power in _POWERS.items() if word in scales.lower()))


def with_ending(place: int) -> str:
    """As in 2nd, 12th and 22nd."""
    endings = {} if place % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}
    return f"{place}{endings.get(place % 10, 'th')}"
