"""Makes a follow-up stand alone, with what the turns before it were about.

What a word points at is put in its place if that is a name. Otherwise the earlier subject goes in
brackets, and the models that read the evidence make the connection.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from ponder.conventions.questions import MAX_QUERY_CHARACTERS, RECALLED_TURNS
from ponder.text import letters
from ponder.v1.conversations_pb2 import Turn
from ponder.v1.evidence_pb2 import Vocabulary
from ponder_decomposition.plan.parts import PERSONAL, PRONOUNS, topic_of, with_context, with_subject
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
    name,
    question_of,
    said,
    words_of,
)

_LEAD_INS = among("and but so also then ok okay thanks")
_POINTING = among("that this those these one ones there same")
_CONTEXT_WORDS = 8
_OPENING = 300  # Of an answer with no short one, in characters.
# With this much before it, a pronoun has its antecedent in its own question.
_SELF_CONTAINED = 3


@dataclass(frozen=True)
class _Turn:
    question: Words
    answer: Words
    names: Words  # Those that it asked about or found on the way, the latest first.


def stand_alone(words: Words, turns: Sequence[Turn], vocabulary: Vocabulary) -> Words:
    """A question that leans on nothing comes back as it is."""
    earlier: list[_Turn] = []
    for turn in turns:
        asked = words_of(turn.standalone_query or turn.query, Vocabulary(names=vocabulary.names))
        if not turn.standalone_query:  # The caller told of it, so no run has read it.
            asked = list(_resolved(asked, earlier[-RECALLED_TURNS:]))
        earlier.append(_remembered(turn, asked, vocabulary))
    alone = _resolved(words, earlier[-RECALLED_TURNS:])
    return alone if len(question_of(alone)) < MAX_QUERY_CHARACTERS else words


def _remembered(turn: Turn, asked: Words, vocabulary: Vocabulary) -> _Turn:
    def names_in(text: str) -> list[Word]:
        found = words_of(text, Vocabulary(names=vocabulary.names))
        return [name(word.text) for word in found if word.is_name]

    searched = [word for text in reversed(turn.search_terms) for word in names_in(text)]
    own = [name(word.text) for word in asked if word.is_name]
    answer = [word for word in names_in(turn.answer[:_OPENING]) if word not in own][:1]
    if turn.short_answer:
        answer = [name(turn.short_answer)]
    return _Turn(bare(asked), answer, list(dict.fromkeys([*searched, *own])))


def _resolved(words: Words, earlier: Sequence[_Turn]) -> Words:
    start = next((at for at, word in enumerate(words) if word.key not in _LEAD_INS), 0)
    if not earlier or not words:
        return words
    last, asked, keys = earlier[-1], words[start:], keys_of(words[start:])
    if keys[:2] in (["what", "about"], ["how", "about"]) and asked[2:]:
        return _asked_again(last, asked[2:], earlier)
    if keys[0] in ("compare", "contrast") and set(keys[1:]) <= PRONOUNS | _POINTING | {"both"}:
        return _compared(earlier) or words
    if keys in ([key] for key in ASKING):
        return _asked_how(last, asked)
    is_clause = find(asked, ASKING | AUXILIARIES | REQUESTS) is not None
    if not is_clause and (start or keys[0] in PREPOSITIONS):
        return _asked_again(last, asked, earlier)
    if named := _with_referent(asked, earlier):
        return named
    meant = [word for word in asked if word.has_meaning and word.key not in REQUESTS | {"more"}]
    if not meant and keys[0] in REQUESTS:
        return [*said("tell me about"), *(_person(last) or topic_of(last.question))]
    pointer = find(asked, PRONOUNS | _POINTING)
    points = pointer is not None and not _has_antecedent(asked, pointer)
    elliptical = not any(word.is_name for word in asked) and (start or len(meant) < 2)
    return with_context(asked, _context(last)) if points or elliptical else words


def _with_referent(asked: Words, earlier: Sequence[_Turn]) -> Words:
    """For a pronoun, or for "the bridge" after "the Larkspur Bridge"."""
    at = find(asked, PRONOUNS)
    if at is not None and not _has_antecedent(asked, at):
        for turn in reversed(earlier):
            referent = _person(turn) if asked[at].key in PERSONAL else _thing(turn)
            if referent or asked[at].key not in PERSONAL:
                return referent and with_subject(asked, referent)
    at, last = find(asked, ["there"]), earlier[-1]
    if (
        at
        and last.answer
        and not _has_antecedent(asked, at)
        and find(last.question, ["where"]) == 0
    ):
        return [*asked[:at], *said("in"), *last.answer, *asked[at + 1 :]]
    for at, word in enumerate(asked[1:], 1):
        if asked[at - 1].key in _POINTING | {"the"} and keys_of(asked[at + 1 : at + 2]) != ["of"]:
            for known in (known for turn in reversed(earlier) for known in turn.names):
                if " " in known.text and letters(known.text.split()[-1]) == word.key:
                    named = replace(known, owns=word.owns)
                    return [*asked[: at - 1], *said("the"), named, *asked[at + 1 :]]
    return []


def _has_antecedent(words: Words, at: int) -> bool:
    """Or needs none, as in "is there" and "is it possible to"."""
    before, key = words[:at], words[at].key
    if key == "there":
        return bool(BE.intersection(keys_of(words[max(0, at - 1) : at + 2])))
    if key == "it" and find(words[at + 2 : at + 4], ["to"]) is not None and words[at + 4 :]:
        return True
    if key == "that" and before and before[-1].could_be_noun and not before[-1].verb:
        return True
    if key in ("his", "its", "their") and sum(word.has_meaning for word in before) > 1:
        return True
    if key in PRONOUNS and any(word.is_name for word in before):
        return bool(words[at + 1 :])
    return sum(word.has_meaning for word in before) >= _SELF_CONTAINED


def _person(turn: _Turn) -> Words:
    """Whoever it asked for, or else whoever it was last about."""
    asks_who = find(turn.question, ASKING) == find(turn.question, ("who", "whom")) is not None
    return turn.answer if asks_who and turn.answer else turn.names[:1]


def _thing(turn: _Turn) -> Words:
    """The name that it asked about, if it had little else to it."""
    at = next((at for at, word in enumerate(turn.question) if word.is_name), None)
    if at is None or sum(word.is_open for word in turn.question) > 2:
        return []
    return turn.question[at - (keys_of(turn.question[at - 1 : at]) == ["the"]) : at + 1]


def _context(turn: _Turn) -> Words:
    unbracketed = (replace(word, text=word.text.strip("()")) for word in turn.question)
    return [w for w in unbracketed if w.has_meaning and w.key not in ("much", "many")][
        -_CONTEXT_WORDS:
    ]


def _asked_again(last: _Turn, fragment: Words, earlier: Sequence[_Turn]) -> Words:
    """The earlier question, with the fragment in place of whatever is most like it."""
    question, new = last.question, bare(_with_referent(fragment, earlier) or fragment)
    core = [word for word in new if word.key not in ARTICLES | PREPOSITIONS] or new
    head = letters(core[-1].text.split()[-1])
    alike = [
        [at for at, w in enumerate(question) if w.text and letters(w.text.split()[-1]) == head],
        [at for at, w in enumerate(question) if w.key.isdigit() and head.isdigit()],
        [at for at, w in enumerate(question) if w.is_name and core[0].is_name],
    ]
    if at := next((places[-1] for places in alike if places), None):
        start = at if question[at].is_name else max(1, at + 1 - len(core))
        swapped = [*core[:-1], replace(core[-1], owns=question[at].owns)]
        return [*question[:start], *swapped, *question[at + 1 :]]
    if new[0].key in PREPOSITIONS:
        at = find(question, [new[0].key], 1)
        end = at and at + 2 + (keys_of(question[at + 1 : at + 2]) == ["the"])
        return [*question[:at], *new, *question[end:]] if at else [*question, *new]
    return with_context([*said("what about"), *new], _context(last))


def _asked_how(last: _Turn, asking: Words) -> Words:
    """A bare "when?" or "why?" asks about what the earlier question and its answer say."""
    question = last.question
    if question[2:] and question[1].is_past and last.answer:
        return [*bare(asking), *said("did"), *last.answer, *said(question[1].verb), *question[2:]]
    return [*bare(asking), *question[find(question, AUXILIARIES) or 0 :]]


def _compared(earlier: Sequence[_Turn]) -> Words:
    """The last two questions as one: what they share, then where they differ."""
    if not earlier[1:]:
        return []
    one, other = (topic_of(turn.question) for turn in earlier[-2:])
    same = SequenceMatcher(None, one, other, autojunk=False).get_matching_blocks()[0]
    shared = same.size if same.a == same.b == 0 else 0
    while shared and one[shared - 1].key not in PREPOSITIONS:
        shared -= 1
    opening = [*said("the"), *one[:shared]] if shared else []
    return [*said("compare"), *opening, *one[shared:], *said("and"), *other[shared:]]
