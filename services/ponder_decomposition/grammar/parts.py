"""Splits a question that asks several things, or that gives several clues to one thing."""

import re

from ponder.text import terms, words
from ponder_decomposition.grammar.english import (
    AUXILIARIES,
    FACETS,
    PREPOSITIONS,
    QUESTION_WORDS,
    REQUESTS,
    any_of,
    is_verb,
)
from ponder_decomposition.grammar.masking import NAME

_AUXILIARY = any_of(AUXILIARIES)
_ASKS = rf"(?:{any_of(PREPOSITIONS)} )?{any_of(QUESTION_WORDS)}\b"
_REQUEST = rf"{any_of(REQUESTS - {'name', 'include', 'contrast'})}\b"
_NEXT_PART = re.compile(
    rf"[?;] (?:and |also,? )?(?=\w)|(?:,? and |, (?:and )?then |\. )(?:also |then )?"
    rf"(?={_ASKS}|{_REQUEST})|, (?={_REQUEST}|(?:what|how|why) {_AUXILIARY}\b)"
)
_OPENING = re.compile(
    rf"^(?:please |(?:can|could|would) you )*(?:{_REQUEST}(?: me| us)?(?: more)?(?: about)?"
    rf"|{_ASKS}(?:'s| many| much| to)?(?: {_AUXILIARY})?(?: I| you| we)?)? ?"
)
_PRONOUN = re.compile(
    r"\b(it|they|them|he|she|him|each(?: one)?|one)\b(?! of)|\b(its|their|his|her)\b"
)
_CLAUSE_BREAK = re.compile(
    r"[,;] (?!\d)(?:and |but |while |whereas )?"
    r"| (?:while|whereas|compared (?:to|with)|as opposed to|in contrast (?:to|with)|as well as"
    rf"|but also|consistent with|align with|(?:before|after|than)(?= the | {NAME})"
    rf"|and(?= the | also | another | again | {NAME} \w+ | {_AUXILIARY} | \w+ed )) ?"
)
_SOURCE = r"(?:articles?|reports?|reviews?|stor(?:y|ies)|papers?|posts?|memos?|sources?|coverage)"
_SOURCES = rf"(?:both )?(?:the )?{NAME}(?:(?:,| and|, and| \|) (?:the )?{NAME})*"
_SAYS = (
    r"(?:suggest|indicat|mention|stat|claim|discuss|report|describ|detail|cover|note|impl|say)"
    r"(?:e|es|s|ed|ing|y|ies)?"
)
# Who said a thing, and when, is rarely in the words that say it.
_ATTRIBUTION = re.compile(
    rf"\b(?:(?:according to|as per|(?:as )?(?:also )?{_SAYS} (?:by|in)) (?:an? |another )?"
    rf"{_SOURCES}(?: {_SOURCE})?"
    rf"|(?:the |an? |another )?(?:\w+t |same |later )?{_SOURCE} (?:from|by|in) {_SOURCES}(?!'s)"
    rf"|published (?:later|earlier|(?:on|in|before|after) {NAME}(?:,? \d{{4}})?)"
    rf"|(?:the same|a later) {_SOURCE})(?: {_SAYS}\b(?: that)?)?"
    rf"|(?:\bthe (?:\w+ )?)?{_SOURCES}(?:'s)? (?:{_SOURCE}(?: {_SAYS})?|reported)\b"
    r"(?: that| on| about)?"
    rf"|\bon {NAME}, \d{{4}}"
)
_ASKS_ABOUT = re.compile(
    r"^what (?:is|was|were|has been|did (?:they|we)|do (?:we|you)) "
    r"(?:said|say|discuss(?:ed)?|decided?|known?) (?:about|on|regarding) "
    r"|^(?:an? )?(?:overview|summary) of "
)
_LONG_QUESTION_WORDS = 26
_LONG_ATTRIBUTED_WORDS = 20
_CLUE_TERMS = 4


def split_parts(text: str) -> list[str]:
    """Each thing that is asked. Whatever does not open as a question stays with the next part."""
    parts: list[str] = []
    start = 0
    for boundary in _NEXT_PART.finditer(text):
        part, rest = text[start : boundary.start()], text[boundary.end() :]
        asks = re.match(rf"{_ASKS}|{_REQUEST}|{_AUXILIARY}\b|please\b", part)
        relative = re.match(r"(?:who|which|whose) ", rest) and re.search(
            r". (?:who|which|whose|that) ", part
        )
        # In "which shops open late, provide parking and ...", the verb asks for nothing.
        listed = boundary[0] == ", " and re.match(_ASKS, part) and re.match(_REQUEST, rest)
        if asks and " " in part and not listed and (not relative or boundary[0].startswith("?")):
            parts.append(part)
            start = boundary.end()
    return [*parts, text[start:]]


def subject_of(part: str) -> str:
    """What a part is about: "authentication" in "how does authentication work"."""
    rest = _OPENING.sub("", part)
    if (named := re.search(NAME, rest)) and len(rest.split()) > 2:
        return named[0]
    rest = re.sub(r"^how (?:to |does |do |is )?| (?:works?|means?|is|are|does|do)$", "", rest)
    first, _, others = rest.partition(" ")
    return others if re.match(r"how (?:to|\w+ (?:I|we|you))\b", part) and others else rest or first


def topic_of(part: str) -> str:
    """A part as a heading."""
    return re.sub(rf"^(?:please )?{_REQUEST}(?: me| us)?(?: about)? ", "", part)


def theme_of(part: str) -> str:
    """What to search for: "what was said about X" is answered by passages on X."""
    theme = topic_of(re.sub(r"^(?:can|could|would) you ", "", part))
    return _ASKS_ABOUT.sub("", theme) or part


def keep_subject(part: str, subject: str) -> str:
    """The part with its pronoun, or what it leaves unsaid, replaced by the subject."""
    if pronoun := _PRONOUN.search(part):
        owns = pronoun[2] and not (pronoun[2] == "her" and pronoun.end() == len(part))
        named = f"{subject}'s" if owns else subject
        return part[: pronoun.start()] + named + part[pronoun.end() :]
    last = (words(part) or [""])[-1]
    if not _OPENING.sub("", part):
        return f"{part} {subject}"
    if last.removesuffix("s") in FACETS and subject not in part:
        return f"{part} for {subject}"
    return part


def refers_to_answer(part: str, earlier: str) -> bool:
    """After "who founded X", "he" is the answer. After "who is X", it is X."""
    pronoun = _PRONOUN.search(part)
    if pronoun is None or re.fullmatch(rf"\w+ {_AUXILIARY} (?:\w+ )?(?:{NAME}|\w+)", earlier):
        return False
    if pronoun[0] in ("he", "she", "him", "his", "her", "they", "their", "them"):
        return earlier.startswith("who")
    noun = re.match(r"(?:which|what) (\w+)", earlier)
    return noun is not None and not is_verb(noun[1])


def split_clues(text: str, revealed: str) -> list[str]:
    """The clauses of a long question, which no one passage is likely to match together."""
    long = _LONG_ATTRIBUTED_WORDS if _ATTRIBUTION.search(text) else _LONG_QUESTION_WORDS
    if len(revealed.split()) < long:
        return []
    clues = [""]
    for clause in _CLAUSE_BREAK.split(text):
        clause = " ".join(_ATTRIBUTION.sub(" ", clause).split()).removeprefix("'s ")
        if _weight(clues[-1]) >= _CLUE_TERMS:
            clues.append("")
        clues[-1] = f"{clues[-1]} {clause}".strip()
    if len(clues) > 1 and _weight(clues[-1]) < _CLUE_TERMS:
        clues[-2:] = [" ".join(clues[-2:])]
    return clues if len(clues) > 1 or _ATTRIBUTION.search(text) else []


def _weight(clause: str) -> int:
    return len(terms(clause)) + len(re.findall(NAME, clause))
