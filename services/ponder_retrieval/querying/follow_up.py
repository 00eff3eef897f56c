"""Makes a follow-up stand alone, by what the question before it was read as."""

import re

from ponder_retrieval.querying.clauses import Clause
from ponder_retrieval.querying.cues import EXTREMES
from ponder_retrieval.querying.filters import clauses_of
from ponder_retrieval.querying.links import Links
from ponder_retrieval.querying.periods import Period
from ponder_retrieval.querying.question import Question, around, first_of, places
from ponder_retrieval.querying.readings import Reading

_LEAD_IN = re.compile(
    r"\W*(?:(?:ok|okay|thanks)\W+)?(?:(?:and|what about|how about|same|only|just|now)\b\W*)+"
    r"|(?:in|for) (?=(?:\S+ ?){1,3}$)"
)
_POINTING = re.compile(
    r"\b(?:of )?(?:it|its|they|their|theirs|them|he|she|his|her|him|those|these|(?:that|this) one"
    r"|that(?=\W*$)|that(?= \w+\W*$)|(?<!are )(?<!is )(?<!were )(?<!was )there(?=\W*$))\b"
)
_SHIFT = re.compile(r"\b(?:year (after|before)|(next|following|previous|prior) year)\b")
_OPERATIONS = (EXTREMES, ("sum", "mean", "high", "low"))
_LEAST_PROMISE = 0.6


def stand_alone(links: Links, earlier: Reading) -> str | None:
    """None if it leans on nothing. `links` are to the table that the earlier one was about."""
    new, old = links.question, earlier.candidate.links.question
    lead_in, points = _LEAD_IN.match(new.text), _POINTING.search(new.text)
    clauses = _surest(links)
    rest = new.content & ~links.titled
    for clause in clauses:
        rest &= ~(clause.words | links.mentions[clause.condition.field].spelt)
    is_fragment = (not new.asks or "about" in lead_in[0]) if lead_in else not new.words[2:]
    own = new.text[lead_in.end() if lead_in else 0 :].strip(" ?")

    if shifted := _shifted(new, earlier):
        return shifted
    if is_fragment and clauses and not rest:
        return _with_conditions(new, clauses, earlier, own)
    if is_fragment and not clauses and (swapped := _with_another_word(links, earlier)):
        return swapped
    about_one = earlier.result.row_count == 1 or earlier.candidate.query.limit == 1
    bare = not (clauses or new.content & links.titled or new.cued("high", "low", "each", "mean"))
    if not (points or (lead_in and not clauses) or (about_one and bare)):
        return None
    subject = _subject(old, earlier)
    return f"{' '.join(_POINTING.sub(' ', own).split())} for {subject}" if subject else None


def _surest(links: Links) -> list[Clause]:
    chosen: list[Clause] = []
    for clause in clauses_of(links):
        features, content = clause.features, clause.mask & links.question.content
        sure = clause.promise >= _LEAST_PROMISE and content and not features.get("own_name")
        is_new = not any(clause.mask & other.mask for other in chosen)
        if sure and is_new and "present" not in features and "columns" not in features:
            chosen.append(clause)
    return chosen


def _shifted(new: Question, earlier: Reading) -> str | None:
    """As in `and the year after`."""
    if not (shift := _SHIFT.search(new.text)):
        return None
    step = 1 if (shift[1] or shift[2]) in ("after", "next", "following") else -1
    text = earlier.candidate.links.question.text
    shifted = re.sub(r"\b(?:1[5-9]|20)\d\d\b", lambda year: str(int(year[0]) + step), text)
    return shifted if shifted != text else None


def _with_conditions(new: Question, clauses: list[Clause], earlier: Reading, own: str) -> str:
    """In place of the earlier one on the same column, or else beside the others."""
    old = earlier.candidate.links.question
    for before in earlier.candidate.filter:
        for clause in clauses:
            in_time = all(
                isinstance(next(iter(each.condition.values), None), Period)
                for each in (before, clause)
            )
            if in_time or before.condition.field.name == clause.condition.field.name:
                replaced = before.mask | (before.cues if clause.cues else 0)
                return _replaced(old, replaced, _text_of(new, clause.words))
    return f"{old.text.rstrip(' ?')} {own}"


def _with_another_word(links: Links, earlier: Reading) -> str | None:
    """Another operation, as in `and the lowest`, or another column to compute with."""
    new, before, query = links.question, earlier.candidate.links, earlier.candidate.query
    for cues in _OPERATIONS:
        if (asked := new.cued(*cues)) and (had := before.question.cued(*cues)):
            rest = new.content & ~asked & ~links.titled
            if not rest or not any(links.columned[at] > 0.7 for at in places(rest)):
                return _replaced(before.question, had, _text_of(new, asked))
    computed = query.value if query.operation != "show" else None
    if computed and new.content and (had := before.mentions[computed].mask):
        return _replaced(before.question, had, _text_of(new, new.content))
    return None


def _subject(old: Question, earlier: Reading) -> str:
    """What it found, if it looked for one thing, and otherwise what it looked among."""
    query, result = earlier.candidate.query, earlier.result
    if query.limit == 1 or query.step:
        if query.group:
            return result.answers[0]
        if not query.view.label.is_unique:
            return _text_of(old, old.content | earlier.candidate.used | old.cued(*EXTREMES))
        sql = f"SELECT {query.view.label.text} FROM records WHERE rowid = ?"
        return query.view.run(sql, result.rows[:1])[0][0] or ""
    said = []
    for clause in earlier.candidate.filter:
        spelt = earlier.candidate.links.mentions[clause.condition.field].spelt
        said.append(_text_of(old, clause.words | (spelt & around(clause.words, 1))))
    return " ".join(said)


def _span_of(question: Question, mask: int) -> tuple[int, int]:
    return question.spans[first_of(mask)][0], question.spans[mask.bit_length() - 1][1]


def _text_of(question: Question, mask: int) -> str:
    return question.text[slice(*_span_of(question, mask))]


def _replaced(question: Question, mask: int, words: str) -> str:
    start, end = _span_of(question, mask)
    return question.text[:start] + words + question.text[end:]
