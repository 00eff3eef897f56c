"""Makes a follow-up stand alone, by the shape of its English and of the turns before it."""

import re
from collections.abc import Sequence

from ponder.conventions.questions import MAX_QUERY_CHARACTERS
from ponder.text import STOP_WORDS, stem, terms, words
from ponder.v1.conversations_pb2 import Turn
from ponder_decomposition.grammar.english import (
    AUXILIARIES,
    FACETS,
    PREPOSITIONS,
    QUESTION_WORDS,
    REQUESTS,
    VERBS,
    any_of,
    is_entity,
    is_person,
    is_verb,
)
from ponder_decomposition.grammar.masking import NAME, Masked
from ponder_decomposition.grammar.parts import subject_of
from ponder_decomposition.understanding.referents import PERSONS, Kind, Referent, referents_in

_AUXILIARY, _ASKS = any_of(AUXILIARIES), any_of(QUESTION_WORDS)
_LEAD_IN = re.compile(r"^(?:(?:and|but|so|also|then|now|ok|okay|thanks)\b[,.!]? +)+", re.I)
_WHAT_ABOUT = re.compile(r"(?:what|how) about (.+)|(?:the )?same (?:question )?for (.+)")
_MORE = re.compile(r"(?:please )?(?:(?:tell me |say )?more(?: details?)?|go on|elaborate)")
_PRONOUN = re.compile(r"\b(?:he|him|his|she|her|it|its|they|them|their)\b")
_ONE = re.compile(
    rf"\b(?:I|i|we|you|to) (?:not )?\w+ (?:up )?(one)\b(?=$| (?!of\b){any_of(PREPOSITIONS)}\b)"
)
_POSSESSIVES = ("his", "her", "its", "their")
_EMPTY_IT = re.compile(
    r"\bit (?:(?:is|was|be) )?(?:\w+ ){1,3}(?:to|that|if|whether|when)\b|\bit (?:takes?|means?)\b."
)
_NEW_CLAUSE = re.compile(
    r"[,;?.]|\b(?:and|but|or|if|when|while|before|after|because|since|until|that|which|who|where)\b"
)
_POINTING = re.compile(r"\b(?:th(?:at|is|ose|ese)|the) ([a-z]+)\b(?! of\b)")
_THERE = re.compile(rf"(?<!\bis )(?<!\bare )(?<!\bwas )(?<!\bwere )\bthere\b(?! {_AUXILIARY})")
_FITS: dict[str, frozenset[Kind]] = {
    **dict.fromkeys(("he", "him", "his"), frozenset({"he", "person", "unknown"})),
    **dict.fromkeys(("she", "her"), frozenset({"she", "person", "unknown"})),
    **dict.fromkeys(
        ("it", "its", "they", "them", "their"), frozenset({"thing", "place", "unknown"})
    ),
}
# A question with more to it than this brings its own subject.
_ELLIPTICAL_TERMS = 2
# So much before a pronoun is likely to hold its antecedent.
_SELF_CONTAINED_TERMS = 4


def stand_alone(question: str, turns: Sequence[Turn]) -> str:
    """The question with what it leaves unsaid filled in. One that needs nothing stays as it is."""
    if not turns:
        return question
    bare = _LEAD_IN.sub("", question.strip())
    follow_up = _FollowUp(Masked(bare), turns, continues=bare != question.strip())
    resolved = follow_up.resolved()
    if not resolved or len(resolved) >= MAX_QUERY_CHARACTERS:
        return question
    asks = re.match(rf"(?:{any_of(PREPOSITIONS)} )?{_ASKS}\b|{_AUXILIARY}\b", resolved)
    return resolved[0].upper() + resolved[1:] + ("?" if asks or bare.endswith("?") else "")


class _FollowUp:
    def __init__(self, masked: Masked, turns: Sequence[Turn], *, continues: bool) -> None:
        self._masked = masked
        self._continues = continues
        self._earlier = Masked(turns[-1].standalone_query)
        self._answer = re.sub(NAME, "", turns[-1].short_answer)
        self._referents = referents_in(turns)

    def resolved(self) -> str | None:
        text = self._masked.text
        if about := _WHAT_ABOUT.fullmatch(text):
            return self._asked_again_of(about[1] or about[2])
        if re.fullmatch(rf"{_ASKS}(?: exactly| so| is that)?|(?:in )?wh\w+ year", text):
            return self._asked_again_with(re.sub(r" (?:exactly|so|is that)$", "", text))
        if _MORE.fullmatch(text):
            return f"tell me about {self._referents[0].text}" if self._referents else None
        is_clause = re.search(rf"\b(?:{_ASKS}|{_AUXILIARY})\b|^{any_of(REQUESTS)}\b", text)
        if text and self._continues and not is_clause:
            return self._asked_again_of(text)
        filled = self._with_pronoun(text) or self._with_one(text)
        filled = filled or self._with_pointer(text) or self._with_subject(text)
        return filled and self._masked.reveal(filled)

    def _with_pronoun(self, text: str) -> str | None:
        """Only the first is replaced: any later one then has its antecedent in the question."""
        pronoun = _PRONOUN.search(text)
        if not pronoun or _is_self_contained(text, pronoun):
            return None
        referent = self._likeliest(_FITS[pronoun[0]])
        if pronoun[0].startswith("the"):
            several = (r for r in self._referents[:3] if " and " in r.text)
            referent = next(several, referent)
        if referent is None:
            return None
        following = [*text[pronoun.end() :].split(), "the"][0]
        owns = pronoun[0] in _POSSESSIVES and (pronoun[0] != "her" or following not in STOP_WORDS)
        return _replaced(text, pronoun, referent.text + "'s" * owns)

    def _with_one(self, text: str) -> str | None:
        """After "what is a hook?", "how do I add one?" is about a hook."""
        one = _ONE.search(text)
        kind = next((r for r in self._referents if re.match("an? ", r.text)), None)
        return text[: one.start(1)] + kind.text + text[one.end(1) :] if one and kind else None

    def _with_pointer(self, text: str) -> str | None:
        """Such as "there", "that painter", or "the bridge" after "the Larkspur Bridge"."""
        if re.search(NAME, text) or len(terms(text)) > _SELF_CONTAINED_TERMS:
            return None
        if (there := _THERE.search(text)) and (place := self._likeliest(frozenset({"place"}))):
            return _replaced(text, there, f"in {place.text}")
        for pointer in _POINTING.finditer(text):
            noun = pointer[1]
            same = next((r for r in self._referents if _is_a(r, noun)), None)
            opens = re.search(
                rf"\b(?:{_AUXILIARY}|{any_of(PREPOSITIONS)}|\w+ed) $", text[: pointer.start()]
            )
            if not same and opens and _is_pointed_at(pointer):
                same = self._likeliest(PERSONS | {"unknown"} if is_person(noun) else _FITS["it"])
            if same:
                return _replaced(text, pointer, same.text)
        if (that := re.search(r"\bth(?:at|is)$", text)) and (thing := self._likeliest(_FITS["it"])):
            return _replaced(text, that, thing.text)
        return None

    def _with_subject(self, text: str) -> str | None:
        """Such as "who was the director" or "any drawbacks", which never say of what."""
        said = [word for word in words(text) if word not in STOP_WORDS | REQUESTS | {"main"}]
        topic = next((referent for referent in self._referents if referent.is_topic), None)
        if not (topic and said) or len(said) > _ELLIPTICAL_TERMS or re.search(NAME, text):
            return None
        noun = said[0].removesuffix("s")
        facets = all(word.removesuffix("s") in FACETS for word in said)
        role = re.search(rf"\bthe {re.escape(said[0])}\b(?! of\b)", text)
        if facets and not re.match(r"what is an? ", text):
            return f"{text} of {topic.text}"
        if role and (is_entity(noun) or (self._continues and role.end() == len(text))):
            return _replaced(text, role, f"{role[0]} of {topic.text}")
        return None

    def _asked_again_of(self, fragment: str) -> str | None:
        """The earlier question, with the fragment in place of whatever is most like it."""
        earlier = self._earlier.text
        new = self._masked.reveal(self._with_pronoun(fragment) or fragment)
        first, *_, noun = [*fragment.split(), fragment.split()[-1]]
        number = r"\b\d(?:[\d,.]*\d)?\b"
        names = list(re.finditer(rf"(?:the )?{NAME}", earlier))
        roles = list(re.finditer(rf"\bthe ([a-z]+)(?= of )|(?<={NAME}'s )([a-z]+)", earlier))
        like: re.Match[str] | None = None
        if first in PREPOSITIONS:
            like = re.search(rf"\b{first} (?:the )?(?:{NAME}|\w+)", earlier)
            if like is None:  # "Tea with Milk" passes for one name, which hides its preposition.
                whole = self._earlier.reveal(earlier)
                hidden = re.search(rf"\b{first}(?: [A-Z]\S*)+$", whole)
                return _replaced(whole, hidden, new) if hidden else f"{whole} {new}"
        elif re.fullmatch(number, fragment) and (like := re.search(number, earlier)):
            pass
        elif re.search(NAME, fragment) or (first in _POSSESSIVES and is_person(noun) and not roles):
            # Of "the Larkspur Bridge in Oslo", "the Tern Bridge" replaces the one with its word.
            shared = [n for n in names if {*terms(self._earlier.reveal(n[0]))} & {*terms(new)}]
            like = next(iter(shared or names), None)
        elif roles:
            like = next((r for r in roles if is_person(r[1] or r[2]) == is_person(noun)), None)
            bare = re.sub(rf"^(?:the|{'|'.join(_POSSESSIVES)}) ", "", fragment)
            if like:
                new = self._masked.reveal(bare if like[2] else f"the {bare}")
        if like is None and not names:
            like = re.search(rf"{re.escape(subject_of(earlier))}(?!\S)", earlier)
        if like is not None:
            return self._earlier.reveal(_replaced(earlier, like, new))
        owner = "" if first in _POSSESSIVES or not names else self._earlier.reveal(names[0][0])
        return f"{'who' if is_person(noun) else 'what'} is {new}{owner and f' of {owner}'}"

    def _asked_again_with(self, asks: str) -> str:
        """A bare "when?" or "why?" asks about what the earlier question and its answer say."""
        earlier = self._earlier.text
        rest = re.sub(rf"^(?:\w+ )?{_ASKS}(?: \w+){{0,2}}? (?={_AUXILIARY} )", "", earlier)
        subject = re.match(r"(?:who|what|which \w+) (\w+) (.+)", rest)
        if subject and self._answer:
            verb = next((verb for verb in sorted(VERBS) if stem(verb) == stem(subject[1])), None)
            rest = f"did {self._answer} {verb or subject[1]} {subject[2]}"
        return self._earlier.reveal(f"{asks} {re.sub(f'^{_ASKS} ', '', rest)}")

    def _likeliest(self, kinds: frozenset[Kind]) -> Referent | None:
        return next((r for r in self._referents if r.kind in kinds), None)


def _is_self_contained(text: str, pronoun: re.Match[str]) -> bool:
    """Whether the pronoun stands for something in its own question, or for nothing."""
    before, after = text[: pronoun.start()], text[pronoun.end() :]
    if _EMPTY_IT.match(text, pronoun.start()) and not re.match(r" \w+ed ", after):
        return True
    if not re.search(rf"\b(?:{_ASKS}|{_AUXILIARY})\b", before) and re.search(
        rf"\b{_ASKS}\b.*{NAME}", after
    ):
        return True
    if len(terms(before)) + len(re.findall(NAME, before)) >= _SELF_CONTAINED_TERMS:
        return True
    breaks = [found.start() for found in _NEW_CLAUSE.finditer(before)]
    if breaks and _has_noun(before[: breaks[-1]]):
        return True
    subject = re.split(rf"\b{_AUXILIARY} ", before, maxsplit=1)[-1]
    owned_part = before.endswith(" of ") and not re.search(NAME, before)
    return pronoun[0] in _POSSESSIVES and bool(after) and _has_noun(subject) and not owned_part


def _is_pointed_at(pointer: re.Match[str]) -> bool:
    """Before a verb or a plural, "that" opens a clause."""
    clause = pointer[0].startswith("that") and pointer[1].endswith("s")
    return not (pointer[0].startswith("the ") or is_verb(pointer[1]) or clause)


def _has_noun(text: str) -> bool:
    others = (word for word in words(text) if word not in STOP_WORDS | REQUESTS | {"more", "else"})
    return bool(re.search(NAME, text)) or not all(map(is_verb, others))


def _is_a(referent: Referent, noun: str) -> bool:
    """Whether a name says what it is, as "the film Heat" and "Larkspur Bridge" do."""
    said = words(referent.text.removeprefix("the "))
    return len(said) > 1 and not referent.text.islower() and noun in (said[0], said[-1])


def _replaced(text: str, found: re.Match[str], new: str) -> str:
    return text[: found.start()] + new + text[found.end() :]
