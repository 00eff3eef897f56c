"""Plans a comparison: the same look-ups for each side, and what would decide between them."""

from dataclasses import dataclass

from ponder.v1 import plan_pb2 as pb
from ponder_decomposition.plan.chains import add_chain, is_person
from ponder_decomposition.plan.draft import Draft
from ponder_decomposition.words import (
    ARTICLES,
    ASKING,
    AUXILIARIES,
    BE,
    PREPOSITIONS,
    SPEAKERS,
    Word,
    Words,
    among,
    bare,
    find,
    keys_of,
    name,
    said,
    text_of,
)

# Which way a comparative points is arithmetic's to know. Any other points to more.
_EARLIER = among("first early old soon")
_LATER = among("last late young new recently recent")
_LESS = among("few less least small low short slow light cheap")
_QUANTITY = among("more most less least few")
_FRAMING = among("both either each also same different common share shared one following")
_SINGULAR = {"are": "is", "were": "was", "do": "does", "have": "has"}
_SIDE = name("{}")


@dataclass(frozen=True)
class Comparison:
    sides: list[str]
    criterion: pb.Criterion.ValueType
    question: Words  # What to ask of each side, which stands at _SIDE.

    @property
    def attribute(self) -> str:
        """In what the sides may be alike."""
        alike = self.criterion in (pb.CRITERION_SAME, pb.CRITERION_DIFFERENT)
        return text_of(_noun(self.question[1:])) if alike else ""


def find_comparison(words: Words) -> Comparison | None:
    """A question that facts about a few things would settle."""
    joints = [at for at, word in enumerate(words) if word.key in ("or", "and")]
    # A side may have "and" in a name that the corpus lacks, so "or" is tried first.
    for joint in sorted(joints, key=lambda at: (words[at].key != "or", -at)):
        named = _named_sides(words, joint)
        if found := named or _unnamed_sides(words, joint):
            start, end, sides = found
            rest = bare([*words[:start], _SIDE, *words[end:]])
            reading = _reading(rest, words[joint].key == "or", named=bool(named))
            if reading:
                return Comparison(sides, *reading)
    return None


def add_comparison(comparison: Comparison, draft: Draft) -> None:
    share = draft.room // len(comparison.sides)
    for side in comparison.sides:
        question = [name(side) if word == _SIDE else word for word in comparison.question]
        if comparison.criterion == pb.CRITERION_BOTH:
            draft.add(question, pb.ANSWER_TYPE_YES_NO, topic=side)
        elif comparison.criterion == pb.CRITERION_WHICH:
            draft.add(question, pb.ANSWER_TYPE_UNSPECIFIED, topic=side, clue=True)
        else:
            add_chain(question, draft, topic=side, reserve=draft.room - share)


def _named_sides(words: Words, joint: int) -> tuple[int, int, list[str]] | None:
    """A word or two may stand between, as in "film A or the film B"."""
    before = [at for at in range(max(0, joint - 2), joint) if words[at].is_name]
    after = [at for at in range(joint + 1, min(len(words), joint + 5)) if words[at].is_name]
    between = words[joint + 1 : after[0]] if after else []
    if not (before and after) or any(w.key in ASKING | AUXILIARIES for w in between):
        return None
    start, end = before[-1], after[0] + 1
    while start and words[start - 1].is_name and words[start - 1].mark in ("", ","):
        start -= 1
    # In "more Academy Awards A or B", the first name is what is counted.
    if (
        start < before[-1]
        and start
        and (
            _degree(words[start - 1]) in _QUANTITY
            or words[start - 1].key in PREPOSITIONS - {"of", "between"}
        )
    ):
        start += 1
    return start, end, [word.text for word in (*words[start : before[-1] + 1], words[after[0]])]


def _unnamed_sides(words: Words, joint: int) -> tuple[int, int, list[str]] | None:
    """The words around the joint, as far as a pause, a comparative or the question's verb."""

    def ends(word: Word) -> bool:
        return word.key in AUXILIARIES | ASKING | _FRAMING | {"between"} or bool(_degree(word))

    start, end = joint, joint + 1
    while start and not ends(words[start - 1]) and (start == joint or not words[start - 1].mark):
        start -= 1
    while (
        end < len(words) and not ends(words[end]) and not (words[end].is_past and words[end + 1 :])
    ):
        end += 1
        if words[end - 1].mark:
            break
    first, second = words[start:joint], words[joint + 1 : end]
    return (start, end, [text_of(first), text_of(second)]) if first and second else None


def _reading(
    rest: Words, chooses: bool, *, named: bool
) -> tuple[pb.Criterion.ValueType, Words] | None:
    keys = keys_of(rest)
    polar = keys[0] in AUXILIARIES
    asks = not polar and find(rest, ("which", "who", "whose", "what")) is not None
    among_them = {"between", "among", "of"} & set(keys[: rest.index(_SIDE)][-2:])
    if chooses or (among_them and asks):
        ordering = _ordering(rest) if polar or asks else None
        if ordering or not (named and (polar or asks)) or SPEAKERS.intersection(keys):
            return ordering
        if chooses or keys[0] in PREPOSITIONS:
            return pb.CRITERION_WHICH, _claim(rest)
    alike = find(rest, ("same", "different"))
    if polar and alike is not None and (named or "both" in keys):
        criterion = pb.CRITERION_SAME if keys[alike] == "same" else pb.CRITERION_DIFFERENT
        return criterion, _attribute(rest[alike + 1 :], rest)
    if named and asks and "one" in keys:
        return pb.CRITERION_WHICH, _claim(rest[keys.index("one") :])
    if named and asks and {"common", "both", "share", "shared"}.intersection(keys):
        return pb.CRITERION_COMMON, _attribute(rest[(find(rest, ASKING) or 0) + 1 :], rest)
    if (named or "both" in keys) and polar and rest.index(_SIDE) < 5 and SPEAKERS.isdisjoint(keys):
        return pb.CRITERION_BOTH, _of_one(rest)
    return None


def _degree(word: Word) -> str:
    """For a word that orders things, its plain form."""
    return word.positive or (word.key if word.key in _QUANTITY | {"first", "last"} else "")


def _ordering(rest: Words) -> tuple[pb.Criterion.ValueType, Words] | None:
    # "The first composer to ..." orders nothing, where "born first" does.
    places = [
        at
        for at, word in enumerate(rest)
        if _degree(word)
        and not "".join(keys_of(rest[at + 1 : at + 3])).removeprefix("than")[:1].isdigit()
        and not (word.key in ("first", "last") and rest[at + 1 :] and rest[at + 1].is_open)
    ]
    if not places:
        return None
    at = places[-1]
    degree, after, subject = _degree(rest[at]), rest[at + 1 :], _subject(rest)
    if degree in _QUANTITY and after and after[0].key in _EARLIER | _LATER:
        degree = after[0].key
    verbs = [word for word in rest[:at] if word.is_past] or [w for w in rest[1:at][-1:] if w.verb]
    verbs = verbs or [word for word in rest[at:] if word.is_past]
    if degree in ("long", "short") and verbs and verbs[-1].verb in ("live", "last", "run"):
        criterion = pb.CRITERION_LONGER if degree == "long" else pb.CRITERION_SHORTER
        return criterion, [*said("when did"), *subject, *said(verbs[-1].verb)]
    if degree in _EARLIER | _LATER:
        criterion = pb.CRITERION_EARLIER if degree in _EARLIER else pb.CRITERION_LATER
        return criterion, _when(rest, subject, verbs[-1] if verbs else None)
    criterion = pb.CRITERION_LESS if degree in _LESS else pb.CRITERION_MORE
    noun = _noun(after[2:] if keys_of(after[:2]) == ["number", "of"] else after)
    if degree in _QUANTITY and after and after[0].is_name and after[0] != _SIDE:
        return criterion, [*said("how many"), after[0], *said("does"), *subject, *said("have")]
    if noun and noun[-1].singular != noun[-1].key:
        return criterion, [*said("how many"), *noun, *said("does"), *subject, *said("have")]
    if noun and (degree not in _QUANTITY or noun[-1].could_be_noun):
        return criterion, [*said("what is the"), *noun, *said("of"), *subject]
    if degree == "cheap" or (degree in _QUANTITY and verbs and not noun):
        verb = verbs[-1].verb if degree != "cheap" else "cost"
        return criterion, [*said("how much does"), *subject, *said(verb)]
    if degree in ("good", "well", "bad"):
        return None
    return criterion, [*said("how"), *(noun or said(degree)), *said("is"), *subject]


def _when(rest: Words, subject: Words, verb: Word | None) -> Words:
    keys = keys_of(rest)
    if verb is None:
        alive = len(subject) > 1 or not {"who", "younger", "youngest"}.isdisjoint(keys)
        alive = alive or any(map(is_person, _noun(rest[1:])))
        return [*said("when was"), *subject, *said("born" if alive else "created")]
    if verb.key == "born" or (BE.intersection(keys) and verb.is_past and verb.verb != "die"):
        return [*said("when was"), *subject, verb]
    particle = [word for word in rest[rest.index(verb) + 1 :][:1] if word.key in ("out", "place")]
    return [*said("when did"), *subject, *said(verb.verb), *particle]


def _subject(rest: Words) -> Words:
    """In "which book has the older author", it is each side's author that is compared."""
    for at, word in enumerate(rest[1:], 1):
        if _degree(rest[at - 1]) in _QUANTITY:
            continue  # It is counted.
        before = [w for w in rest[:at] if w.key not in ARTICLES and not w.positive][-1:]
        owned = before and (
            before[0].owns
            or before[0].key in ("whose", "has", "have", "their")
            or (at == 2 and before[0].singular != before[0].key)
        )
        after = [w for w in rest[at + 1 : at + 5] if w.key not in ARTICLES | {"both"}]
        of_sides = keys_of(after[:1]) == ["of"] and _SIDE in after[1:3]
        if word.could_be_noun and not word.positive and is_person(word) and (owned or of_sides):
            return [*said(f"the {word.singular} of"), _SIDE]
    return [_SIDE]


def _noun(words: Words) -> Words:
    """The open words that these start with, through "kind of"."""
    end = 0
    while end < len(words) and (words[end].is_open or (end and words[end].key == "of")):
        end += 1
    kept = [word for word in words[:end] if word.key not in _FRAMING and not word.is_past]
    return kept[:-1] if keys_of(kept[-1:]) == ["of"] else kept


def _attribute(words: Words, rest: Words) -> Words:
    noun = _noun(words)
    return [*said("what"), *noun, *said("is"), *_subject(rest), *_whence(rest, bool(noun))]


def _whence(rest: Words, has_noun: bool) -> Words:
    """The end of "what country is X from", or of "located in"."""
    at = find(rest, ("same", "different", "which", "what"), 1)
    before = [w for w in rest[: at or 0] if w.key not in ARTICLES][-2:]
    if not (has_noun and before and before[-1].key in PREPOSITIONS - {"of"}):
        return []
    return before if before[0].is_past else before[-1:]


def _of_one(rest: Words) -> Words:
    """ "Are both A and B painters" for one side: "is A painters", which a reader follows."""
    verb = _SINGULAR.get(rest[0].key, rest[0].key)
    return [*said(verb), *(word for word in rest[1:] if word.key not in ("both", "each"))]


def _claim(rest: Words) -> Words:
    """What is claimed of a side, as words to search for beside its name."""
    return [_SIDE, *(w for w in rest if w != _SIDE and w.has_meaning and w.key not in _FRAMING)]
