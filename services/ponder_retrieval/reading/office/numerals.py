"""Writes a number in each of the ways that a list can count. The names are Word's."""

import re
from string import ascii_lowercase

from ponder.text.numerals import TENS, UNITS, with_ending

_LARGEST = 3999
_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}
_ALPHABETS = {
    "lowerLetter": ascii_lowercase,
    "russianLower": "абвгдежзиклмнопрстуфхцчшщыэюя",
    "lowerGreek": "αβγδεζηθικλμνξοπρστυφχψω",
    "hebrew2": "אבגדהוזחטיכלמנסעפצקרשת",
    "arabicAlpha": "أبتثجحخدذرزسشصضطظعغفقكلمنهوي",
    "arabicAbjad": "أبجدهوزحطيكلمنسعفصقرشتثخذضظغ",
    "ganada": "가나다라마바사아자차카타파하",
    "chosung": "ㄱㄴㄷㄹㅁㅂㅅㅇㅈㅊㅋㅌㅍㅎ",
    "chicago": "*†‡§",
}
# After the last of these, the count goes on in digits.
_SERIES = {
    "decimalEnclosedCircle": "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳",
    "decimalEnclosedCircleChinese": "①②③④⑤⑥⑦⑧⑨⑩",
    "ideographTraditional": "甲乙丙丁戊己庚辛壬癸",
    "ideographZodiac": "子丑寅卯辰巳午未申酉戌亥",
    "aiueoFullWidth": "アイウエオカキクケコサシスセソタチツテトナニヌネノハヒフヘホマミムメモ",
    "irohaFullWidth": "イロハニホヘトチリヌルヲワカヨタレソツネナラムウヰノオクヤマケフコエテ",
    "hebrew1": "אבגדהוזחטי",
}
_ZEROS = {"decimalFullWidth": "０", "thaiNumbers": "๐", "hindiNumbers": "०", "arabicIndic": "٠"}
_CAPITALS = {
    "upperLetter": "lowerLetter",
    "upperRoman": "lowerRoman",
    "russianUpper": "russianLower",
    "upperGreek": "lowerGreek",
}
_CHINESE = "〇一二三四五六七八九"
_IRREGULAR = {"one": "first", "two": "second", "three": "third", "five": "fifth"}
_IRREGULAR |= {"eight": "eighth", "nine": "ninth", "twelve": "twelfth"}


def numeral(number: int, style: str) -> str:
    """In digits, where the style is unknown or cannot write it."""
    if style in ("none", "bullet"):
        return ""
    if not 0 < number <= _LARGEST:
        return str(number)
    if style in _CAPITALS:
        return numeral(number, _CAPITALS[style]).upper()
    if alphabet := _ALPHABETS.get(style):
        rounds, at = divmod(number - 1, len(alphabet))
        return alphabet[at] * (rounds + 1)
    if number <= len(_SERIES.get(style, "")):
        return _SERIES[style][number - 1]
    if zero := _ZEROS.get(style):
        return "".join(chr(ord(zero) + int(digit)) for digit in str(number))
    match style:
        case "lowerRoman":
            return _roman(number)
        case "decimalZero":
            return f"{number:02}"
        case "ordinal":
            return with_ending(number)
        case "cardinalText" | "ordinalText" if number < 100:
            return _in_words(number, ordinal=style == "ordinalText").capitalize()
        case "chineseCounting" | "taiwaneseCounting" if number >= 100:
            return "".join(_CHINESE[int(digit)] for digit in str(number))
        case "japaneseCounting":
            return re.sub("零|一(?=[十百千])", "", _in_chinese(number))
        case _ if style.startswith(("chineseCounting", "taiwaneseCounting")):
            return _in_chinese(number)
        case _ if style.isdigit():  # A sample, such as 001.
            return str(number).zfill(len(style))
    return str(number)


def _roman(number: int) -> str:
    written = ""
    for letters, worth in _ROMAN.items():
        times, number = divmod(number, worth)
        written += letters * times
    return written


def _in_chinese(number: int) -> str:
    places = zip(map(int, f"{number:04}"), ("千", "百", "十", ""), strict=True)
    written = "".join(_CHINESE[digit] + unit if digit else "零" for digit, unit in places)
    return re.sub("^一十", "十", re.sub("零+", "零", written).strip("零"))


def _in_words(number: int, *, ordinal: bool) -> str:
    tens, units = divmod(number, 10) if number >= 20 else (0, number)
    words = [TENS.split()[tens - 2]] * bool(tens) + [UNITS.split()[units]] * bool(units)
    if ordinal:
        last = words[-1]
        words[-1] = _IRREGULAR.get(last) or (f"{last[:-1]}ieth" if not units else f"{last}th")
    return "-".join(words)
