"""Gives the paragraphs of a shape on a slide their bullets and numbers."""

import re
from typing import Any

from ponder_retrieval.reading.draft import Draft
from ponder_retrieval.reading.office.blocks import Block, Paragraph
from ponder_retrieval.reading.office.drawn_text import words_of
from ponder_retrieval.reading.office.elements import child, children, integer, name_of
from ponder_retrieval.reading.office.lists import bullet
from ponder_retrieval.reading.office.numerals import numeral

_KINDS = ("{*}buNone", "{*}buChar", "{*}buBlip", "{*}buAutoNum")
_NUMERALS = {
    "alphaLc": "lowerLetter",
    "alphaUc": "upperLetter",
    "romanLc": "lowerRoman",
    "romanUc": "upperRoman",
    "circleNum": "decimalEnclosedCircle",
    "ea1": "chineseCounting",
    "hebrew2": "hebrew2",
    "thaiNum": "thaiNumbers",
}
_PUNCTUATION = {"ParenBoth": "({})", "ParenR": "{})", "Period": "{}.", "Minus": "{}-"}
_DEEPEST = 8


def paragraphs_of(draft: Draft, body: Any, inherited_styles: list[Any]) -> list[Block]:
    styles = [child(body, "lstStyle"), *inherited_styles]
    blocks: list[Block] = []
    counts: dict[int, tuple[tuple[str, int], int]] = {}
    for paragraph in children(body, "p"):
        if not (words := words_of(paragraph, draft)) and child(paragraph, "r") is None:
            continue
        own = child(paragraph, "pPr")
        depth = 0 if own is None else min(max(integer(own.get("lvl", "")), 0), _DEEPEST)
        holders = [own, *(child(style, f"lvl{depth + 1}pPr") for style in styles)]
        kind = next((k for h in holders if h is not None for k in h.iterchildren(*_KINDS)), None)
        # A count goes on only past deeper paragraphs, and only in the same scheme.
        before = counts.get(depth)
        counts = {level: count for level, count in counts.items() if level < depth}
        if kind is None or name_of(kind) == "buNone":
            marker = ""
        elif name_of(kind) == "buAutoNum":
            scheme = kind.get("type", ""), integer(kind.get("startAt", ""), 1)
            number = before[1] + 1 if before and before[0] == scheme else scheme[1]
            counts[depth] = scheme, number
            marker = _marker(scheme[0], number)
        else:
            marker = bullet(kind.get("char", ""))
        blocks.append(Paragraph(words, marker, depth + 1))
    return blocks


def _marker(scheme: str, number: int) -> str:
    style = next((style for name, style in _NUMERALS.items() if scheme.startswith(name)), "")
    ending = re.search(f"(?:{'|'.join(_PUNCTUATION)})$", scheme)
    return (_PUNCTUATION[ending[0]] if ending else "{}").format(numeral(number, style))
