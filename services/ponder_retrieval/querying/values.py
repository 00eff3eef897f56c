"""Finds the cells that a question's words name. A whole value beats a part of one."""

import re
from calendar import day_name
from collections import defaultdict
from collections.abc import Iterator
from difflib import get_close_matches
from typing import NamedTuple

from ponder.text import STOP_WORDS, WORD, stem
from ponder.text.dictionary import dictionary
from ponder_retrieval.querying.cues import denied_by
from ponder_retrieval.querying.fields import Field
from ponder_retrieval.querying.question import Question, places, plain
from ponder_retrieval.tables.dates import MONTHS
from ponder_retrieval.tables.sheet import in_lower_case

_PIECES = re.compile(r"[,;/|•()\[\]]| [-–&] ")
_LONGEST = 8  # In words.
_LONGEST_CELL = 400
_LIKENESS = 0.82
# The stems that tables have for what people say otherwise.
_AS_TABULATED = {
    **{
        f"{name.lower()}{end}": name[:3].lower()
        for name in (*day_name, *MONTHS)
        for end in ("", "s")
    },
    **dict.fromkeys(("woman", "women", "womens", "girl", "girls", "ladies"), stem("female")),
    **dict.fromkeys(("man", "men", "mens", "boy", "boys", "guys"), stem("male")),
}


class Named(NamedTuple):
    mask: int
    texts: tuple[str, ...]
    how: str  # whole, piece, part or initials
    share: float  # Of the value's words.
    loose: bool = False  # A word had to be respelt.


class Lexicon:
    """The words of one column's values."""

    def __init__(self, values: list[str]) -> None:
        self.values = values
        self.stems = [_stems(value[:_LONGEST_CELL]) for value in values]
        self.holders: defaultdict[str, list[int]] = defaultdict(list)
        self.by_letters: defaultdict[str, list[int]] = defaultdict(list)
        self.by_initials: defaultdict[str, list[int]] = defaultdict(list)
        self._by_first_letter: defaultdict[str, list[str]] = defaultdict(list)
        for at, (value, stems) in enumerate(zip(values, self.stems, strict=True)):
            for each in set(stems):
                self.holders[each].append(at)
            self.by_letters["".join(WORD.findall(plain(value[:_LONGEST_CELL])))].append(at)
            if 1 < len(meant := [each for each in stems if each not in STOP_WORDS]) < 5:
                self.by_initials["".join(each[0] for each in meant)].append(at)
        for each in filter(str.isalpha, self.holders):
            self._by_first_letter[each[0]].append(each)

    def near(self, word: str) -> str | None:
        """For a slip of the keys, or another form of the word, as `canadian` is."""
        own, others = stem(word), self._by_first_letter.get(word[0], [])
        if (tabulated := _AS_TABULATED.get(word) or stem(denied_by(word) or word)) in self.holders:
            return tabulated
        for other in others:
            shared = shared_start(own, other)
            if shared >= max(4, min(len(own), len(other)) - 1, max(len(own), len(other)) - 3):
                return other
        close = (
            []
            if len(word) < 4 or word in dictionary()
            else get_close_matches(own, others, 1, _LIKENESS)
        )
        return close[0] if close else None


def shared_start(one: str, other: str) -> int:
    differing = (at for at, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1])
    return next(differing, min(len(one), len(other)))


def lexicon_of(field: Field) -> Lexicon:
    return field.source.sheet.once(("lexicon", field.at), lambda: Lexicon(field.values))


def named_in(field: Field, question: Question, strangers: int) -> list[Named]:
    """`strangers` are the words that no table has as they stand."""
    if not field.values:
        return list(_scanned(field, question, strangers)) if field.column.filled else []
    lexicon, stems, loose = lexicon_of(field), list(question.stems), 0
    for at in places(strangers):
        if (word := question.words[at]).isalpha() and (near := lexicon.near(word)):
            stems[at], loose = near, loose | 1 << at
    found = [
        each._replace(loose=bool(each.mask & loose))
        for each in (*_by_words(lexicon, question, stems), *_by_letters(lexicon, question))
    ]

    def is_beaten(one: Named) -> bool:
        # "Sales" is not "Sales Support", but "sales support" is not "Sales" either.
        return any(
            one.mask | other.mask == other.mask
            and (other.mask != one.mask or _rank(other) > _rank(one))
            and (
                other.how != "part"
                or one.how == "part"
                or other.mask & ~one.mask & question.content
            )
            for other in found
        )

    return list({(one.mask, one.texts): one for one in found if not is_beaten(one)}.values())


def _rank(named: Named) -> int:
    return ("initials", "part", "piece", "whole").index(named.how)


def _by_words(lexicon: Lexicon, question: Question, stems: list[str]) -> Iterator[Named]:
    for start, first in enumerate(stems):
        holders = lexicon.holders.get(first, [])
        for end in range(start + 1, min(start + _LONGEST, len(stems)) + 1):
            run, mask = stems[start:end], (1 << end) - (1 << start)
            if end > start + 1:
                holders = [at for at in holders if run[-1] in lexicon.stems[at]]
            if not holders:
                break
            if named := _best_of(lexicon, holders, run, mask, question):
                yield named


def _best_of(
    lexicon: Lexicon, holders: list[int], run: list[str], mask: int, question: Question
) -> Named | None:
    edges = {question.words[at] for at in (min(places(mask)), max(places(mask)))}
    only_small = all(question.words[at] in STOP_WORDS for at in places(mask))
    whole = [at for at in holders if sorted(lexicon.stems[at]) == sorted(run)]
    if only_small:  # IT and US are also values, but only in capitals.
        is_meant = _stands_as_a_name(question, mask)
        whole = [at for at in whole if is_meant and lexicon.values[at].isupper()]
    pieces = [] if only_small else _with_the_piece(lexicon, holders, run)
    if whole or pieces:
        texts = tuple(lexicon.values[at] for at in dict.fromkeys([*whole, *pieces]))
        return Named(mask, texts, "whole" if whole else "piece", 1.0)
    if edges & STOP_WORDS or not mask & question.content:
        return None
    share = len(run) / min(len(lexicon.stems[at]) for at in holders)
    return Named(mask, tuple(lexicon.values[at] for at in holders), "part", min(share, 1.0))


def _with_the_piece(lexicon: Lexicon, holders: list[int], run: list[str]) -> list[int]:
    """As `Leeds, England` has `England`."""

    def has_it(at: int) -> bool:
        pieces = _PIECES.split(lexicon.values[at][:_LONGEST_CELL])
        return len(lexicon.stems[at]) > len(run) and run in map(_stems, pieces)

    return list(filter(has_it, holders))


def _stands_as_a_name(question: Question, mask: int) -> bool:
    """A word such as `in` is one only if it is typed so, or leads up to nothing."""
    word = question.said(mask)
    follows_one = question.said(mask >> 1) in STOP_WORDS
    leads_up = word in ("in", "or", "on", "at", "to", "of", "as", "is")
    return len(word) > 1 and (word in question.shouted or (follows_one and not leads_up))


def _by_letters(lexicon: Lexicon, question: Question) -> Iterator[Named]:
    """Spaced otherwise, or by initials on either side."""
    words = question.words
    for start in range(len(words)):
        for end in range(start + 1, min(start + 3, len(words)) + 1):
            mask, run = (1 << end) - (1 << start), words[start:end]
            if not mask & question.content:
                continue
            if (same := lexicon.by_letters.get("".join(run))) and not "".join(run).isdigit():
                if all(len(lexicon.stems[at]) != len(run) for at in same):
                    yield Named(mask, tuple(lexicon.values[at] for at in same), "whole", 1.0)
            elif mask & question.content == mask and all(map(str.isalpha, run)):
                yield from _by_initials(lexicon, run, mask)


def _by_initials(lexicon: Lexicon, run: list[str], mask: int) -> Iterator[Named]:
    initials = "".join(word[0] for word in run)
    if len(run) > 1:
        holders = [
            at for at in lexicon.by_letters.get(initials, ()) if lexicon.values[at].isupper()
        ]
    elif run[0] not in dictionary() or len(run[0]) == 2:
        holders = lexicon.by_initials.get(run[0]) or lexicon.by_initials.get(run[0][:-1], [])
    else:
        holders = []
    if len(run) == 1 and not holders:  # As W is for won, and F for female.
        opening = {stems[0] for stems in lexicon.stems[:60] if stems}
        coded = len(opening) < 6 and sum(len(each) == 1 for each in opening) > 1
        holders = lexicon.holders.get(initials, []) if coded else []
    if holders:
        yield Named(mask, tuple(lexicon.values[at] for at in holders), "initials", 1.0)


def _scanned(field: Field, question: Question, strangers: int) -> Iterator[Named]:
    """Too many to list, so only a whole value is looked for, and in one pass."""
    runs = {
        question.text[question.spans[start][0] : question.spans[end][1]]: (2 << end) - (1 << start)
        for start in range(len(question.words))
        for end in range(start, min(start + 4, len(question.words)))
    }
    wanted = [text for text, mask in runs.items() if mask & strangers]
    if not wanted or field.at is None:
        return
    marks = ", ".join("?" * len(wanted))
    cell = f"t{field.at}"
    key = in_lower_case(cell, accents=False)
    sql = f"SELECT DISTINCT {cell}, {key} FROM records WHERE {key} IN ({marks})"
    texts = defaultdict[str, list[str]](list)
    for text, said in field.source.sheet.run(sql, wanted):
        texts[said].append(text)
    yield from (Named(runs[said], tuple(same), "whole", 1.0) for said, same in texts.items())


def _stems(text: str) -> list[str]:
    return list(map(stem, WORD.findall(plain(text))))
