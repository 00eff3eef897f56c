"""The people and things that a conversation has brought up, which a follow-up may point at."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from ponder.text import terms
from ponder.v1.conversations_pb2 import Turn
from ponder_decomposition.grammar.english import AUXILIARIES, any_of, is_entity, is_person, is_verb
from ponder_decomposition.grammar.masking import NAME, Masked
from ponder_decomposition.grammar.parts import subject_of

Kind = Literal["he", "she", "person", "thing", "place", "unknown"]

PERSONS: frozenset[Kind] = frozenset({"he", "she", "person"})
_GENDERED: dict[Kind, str] = {
    "he": "father|son|brother|husband|uncle|boyfriend|king|man|chairman",
    "she": "mother|daughter|sister|wife|aunt|girlfriend|queen|woman|actress",
}
_LIFE = re.compile(r"\b(?:born|died?|marry|married|buried|stud(?:y|ied)|nationality)\b")
_NAMED = rf"(?:the (?:[a-z]+ )?)?{NAME}"
_DESCRIBED = re.compile(
    rf"(?=(the (?P<noun>[a-z]+) of (?:the [a-z]+ of )*{_NAMED}|{NAME}'s (?P<owned>[a-z]+)))"
)
_NAME_WORDS = 4
_ASKED_FOR = re.compile(r"\b(?:which|what) ([a-z]+)")


@dataclass(frozen=True)
class Referent:
    text: str
    kind: Kind
    # It is what the question was about, and not what the answer was.
    is_topic: bool = True


def referents_in(turns: Sequence[Turn]) -> list[Referent]:
    """The likeliest first: the latest turn's, and within a turn whatever it drew attention to."""
    found = [referent for turn in reversed(turns) for referent in _of_turn(turn)]
    known = {referent.text: referent.kind for referent in found if referent.kind != "unknown"}
    return [Referent(r.text, known.get(r.text, r.kind), r.is_topic) for r in found]


def _of_turn(turn: Turn) -> Iterator[Referent]:
    masked = Masked(turn.standalone_query)
    text = masked.text
    topics = list(_topics(masked))
    kind = _kind_of_answer(text)
    answer = re.sub(NAME, "", turn.short_answer)
    if kind and _is_name(answer):
        if kind == "place" and text.startswith("where"):
            topics.append(Referent(answer, kind, is_topic=False))
        else:
            # "Who is the mother of X" describes its own answer, which now has a name.
            described = re.match(rf"\w+ {any_of(AUXILIARIES)} (.+)", text)
            topics = [t for t in topics if not described or t.text != masked.reveal(described[1])]
            topics.insert(0, Referent(answer, kind, is_topic=False))
    yield from topics


def _is_name(answer: str) -> bool:
    """A description may open with a capital too, but a name ends with one or is short."""
    said = answer.split()
    return any(map(str.isupper, answer)) and (len(said) <= _NAME_WORDS or not said[-1].islower())


def _topics(masked: Masked) -> Iterator[Referent]:
    text = masked.text
    descriptions = [m for m in _DESCRIBED.finditer(text) if is_entity(m["noun"] or m["owned"])]
    for described in descriptions:
        yield Referent(
            masked.reveal(described[1]), _kind_of(described["noun"] or described["owned"])
        )
    named = list(re.finditer(_NAMED, text))
    if len(named) == 2 and text[named[0].end() : named[1].start()] in (" and ", " or "):
        yield Referent(f"{masked.reveal(named[0][0])} and {masked.reveal(named[1][0])}", "unknown")
    for name in named:
        kind: Kind = "unknown"
        if name[0].startswith("the "):
            kind = _kind_of(name[0].split()[1])
        elif re.fullmatch(rf"who \w+ed {NAME}", text) and not _LIFE.search(text):
            kind = "thing"
        elif not descriptions and (_LIFE.search(text) or re.fullmatch(rf"who \w+s {NAME}", text)):
            kind = "person"
        yield Referent(masked.reveal(name[0]), kind)
    if not named and terms(subject := subject_of(text)):
        yield Referent(masked.reveal(subject), "thing")


def _kind_of_answer(text: str) -> Kind | None:
    """None where the answer is no thing to refer to, as after "when" or "who is X"."""
    if re.fullmatch(rf"\w+ (?:is|was|are|were) (?:the )?{NAME}", text):
        return None
    if text.startswith("where"):
        return "place"
    role = re.match(rf"\w+ \w+ (?:the |{NAME}'s )([a-z]+)", text)
    if re.match(r"(?:\w+ )?whom?\b", text):
        return _kind_of(role[1]) if role and is_person(role[1]) else "person"
    asked = _ASKED_FOR.search(text)
    if asked and asked[1] not in ("year", "month", "day", "date"):
        noun = role[1] if role and is_verb(asked[1]) else asked[1]
        return _kind_of(noun) if is_entity(noun) else "unknown"
    return None


def _kind_of(noun: str) -> Kind:
    for kind, nouns in _GENDERED.items():
        if re.fullmatch(rf"(?:grand|step)?(?:{nouns})", noun):
            return kind
    return "person" if is_person(noun) else "place" if is_entity(noun) else "thing"
