"""Splits a question that asks several things, contrasts some, or gives many clues to one."""

from dataclasses import replace
from itertools import pairwise

from ponder_decomposition.plan.wants import REQUESTS
from ponder_decomposition.words import (
    ARTICLES,
    ASKING,
    AUXILIARIES,
    BE,
    PREPOSITIONS,
    Word,
    Words,
    among,
    bare,
    find,
    keys_of,
    said,
    text_of,
)

PERSONAL = among("he him his she her")
PRONOUNS = PERSONAL | among("it its they them their each")
_CONTRASTING = among("compare contrast difference differences diff differ compared")
_VERSUS = among("vs versus")
_JOINING = among("and but while whereas before after than who that which as")
_LONG_QUESTION = 26
_FEW, _CLUE = 3, 5  # Words with meaning.


def split_parts(words: Words) -> list[Words]:
    """Each thing that is asked. What does not open as a question stays with the part before."""
    parts: list[Words] = []
    start = 0
    for at in range(2, len(words)):
        keys, before = keys_of(words[at : at + 2]), words[at - 1]
        opens = keys[0] in ASKING | REQUESTS or (keys[0] in PREPOSITIONS and keys[-1] == "what")
        relative = keys[0] in ("who", "which", "whose") and find(words[start + 1 : at], ASKING)
        asked = find(words[start:at], ASKING | REQUESTS | AUXILIARIES) is not None
        polar = asked and keys[0] in AUXILIARIES and keys[-1] in ("i", "we", "you", "there")
        joined = before.key == "and" and (opens or polar) and not relative and at - start > 2
        stopped = "?" in before.mark and (opens or keys[0] in AUXILIARIES) and asked
        listed = before.mark == "," and keys[0] in REQUESTS and words[start].key in REQUESTS
        if joined or stopped or listed:
            parts.append(words[start : at - joined])
            start = at
    return [*parts, words[start:]]


def topic_of(words: Words) -> Words:
    """What they are about: all from their first word with meaning to their last."""
    start = 2 if keys_of(words[:1]) == ["how"] else 0  # "How long" only asks.
    meant = [
        at for at, w in enumerate(words) if at >= start and w.has_meaning and w.key not in REQUESTS
    ]
    return bare(words[meant[0] : meant[-1] + 1]) if meant else []


def lacks_subject(part: Words) -> bool:
    """It names nothing, and has few words or a pronoun that nothing before it could stand for."""
    meant = [word for word in topic_of(part) if word.has_meaning]
    at = find(part, PRONOUNS)
    points_back = at is not None and find(part[:at], ["the"]) is None
    return not any(word.is_name for word in part) and (points_back or len(meant) <= _FEW)


def with_subject(part: Words, subject: Words) -> Words:
    """With its first pronoun replaced by the subject, or else with that in brackets after it."""
    at = find(part, PRONOUNS)
    if at is None:
        return with_context(part, subject)
    owned = part[at + 1 :] and part[at + 1].could_be_noun
    owns = part[at].key in ("his", "its", "their") or (part[at].key == "her" and bool(owned))
    return [*part[:at], *subject[:-1], replace(subject[-1], owns=owns, mark=""), *part[at + 1 :]]


def with_context(words: Words, context: Words) -> Words:
    said_already = {word.text.lower() for word in words}
    new = [w for w in bare(context) if w.has_meaning and w.text.lower() not in said_already]
    return [*bare(words), Word(f"({text_of(new)})")] if new else words


def split_contrast(words: Words) -> list[tuple[str, Words]]:
    """Each side of a request to explain how things differ, and the request for that side alone."""
    cued = find(words, _CONTRASTING)
    joint = find(words, _VERSUS, 1)
    if joint is None and cued is not None:
        joint = find(words, ["and"], cued + 1) or find(
            words, ("with", "from", "to", "and", "or"), 1
        )
    if joint is None:
        return []
    # The second side runs to the next clause, and the first is taken to be as long.
    end = find(words, ASKING | AUXILIARIES | _CONTRASTING | {"and"}, joint + 2) or len(words)
    second = [word for word in words[joint + 1 : end] if word.key not in _CONTRASTING]
    before = [word for word in words[:joint] if word.key not in _CONTRASTING]
    opening = next((at + 1 for at, w in enumerate(before) if w.key == "between"), 0)
    shared = find(before, ("of", "for", "in", "on"), opening)
    if second and second[0].key in PREPOSITIONS:
        start = find(before, [second[0].key], opening)
    else:
        start = max(opening, len(before) - len(second)) if shared is None else shared + 1
    start = opening if start is None or "between" in keys_of(before) else start
    first, frame = before[start:], topic_of(before[: start - bool(opening)])
    if not (topic_of(first) or first) or not second or max(len(first), len(second)) > 8:
        return []
    # In "sync and async clients", the noun belongs to both.
    if len(first) == 1 and len(second) == 2 and not first[0].is_name and second[1].could_be_noun:
        first = [*first, second[1]] if second[0].is_open else first
    link = before[start - 1 : start] if frame and before[start - 1].key in PREPOSITIONS else []
    rest = topic_of([word for word in words[end:] if word.key not in _CONTRASTING])
    return [
        (text_of(topic_of(side) or side), _asking_about([*frame, *link, *bare(side), *rest]))
        for side in (first, second)
    ]


def split_clues(words: Words) -> list[Words]:
    """The clauses of a long question, which no one passage is likely to match together."""
    if len(text_of(words).split()) < _LONG_QUESTION:
        return []
    cuts = [0]
    for at, word in enumerate(words[:-1]):
        weight = _weight(words[cuts[-1] : at])
        clause = word.key in _JOINING or (word.key in BE and weight > _CLUE + 1)
        phrase = word.key in PREPOSITIONS - {"of", "to"} and weight >= 2 * _CLUE
        if (clause or phrase) and weight >= _CLUE and _weight(words[at:]) >= _CLUE - 1:
            cuts.append(at)
    clues = [words[start:end] for start, end in pairwise([*cuts, len(words)])]
    return [topic_of(clue) for clue in clues] if clues[1:] else []


def at_most(pieces: list[Words], count: int) -> list[Words]:
    """What does not fit shares the last step, and is not dropped."""
    rest = [word for piece in pieces[count - 1 :] for word in piece]
    return [*pieces[: count - 1], rest] if pieces[count:] else pieces


def _asking_about(topic: Words) -> Words:
    article = [] if topic[0].key in ARTICLES or len(topic) < 3 or topic[0].is_name else said("the")
    return [*said("what is"), *article, *topic]


def _weight(words: Words) -> int:
    return sum(word.has_meaning + word.is_name for word in words)
