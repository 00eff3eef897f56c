"""Reads what a question asks of a conversation: whose words, and what kind of them."""

from dataclasses import dataclass

from ponder.conventions.meetings import GATHERINGS
from ponder.conventions.speakers import MOST_NAME_WORDS
from ponder.v1 import plan_pb2 as pb
from ponder.v1.evidence_pb2 import Vocabulary
from ponder_decomposition.words import (
    ASKING,
    AUXILIARIES,
    BE,
    DO,
    Words,
    among,
    find,
    has_phrase,
    text_of,
)

_OPINING = among("think feel react respond reply answer agree disagree object")
_SAYING = _OPINING | among(
    """say talk discuss cover mention suggest propose recommend ask argue explain tell raise pitch
    present bring report believe comment push want worry complain elaborate request oppose question
    volunteer offer speak announce"""
)
_VIEWS = among(
    """opinion view take stance position perspective worry concern objection complaint problem
    suggestion comment point argument thought feedback recommendation response reaction"""
)
_EVERYONE = among("we they people everyone folks group team members participants attendees")
_DECIDING = among("decide agree resolve conclude settle approve land")
_DECISIONS = among("decision outcome conclusion resolution verdict consensus")
_ACTIONS = among("actions todo todos homework tasks followups")
_ACTION_PHRASES = ("action item", "next steps", "follow ups", "to dos", "doing what", "do what")
_DUTY_PHRASES = ("need to do", "have to do", "supposed to do", "going to do")
_CHANGING = among("change evolve develop progress shift move")
_CHANGE_PHRASES = ("timeline of", "over time", "history of")
_SUMMING = among(
    "summarise summarize summary recap overview tldr highlights takeaways gist rundown"
)
_SUMMING_PHRASES = ("catch me up", "sum up", "story with", "main point", "key point")
_EVENT_PHRASES = ("i miss", "we miss", "happened", "went on", "came out", "came up")
_WITHIN_TALK = ("when discussing", "when talking", "when presenting", "while discussing")
_NOW = among("latest now yet still currently status nowadays finally eventually recently")
_NOW_PHRASES = ("where are we", "in the end", "these days", "next meeting", "next call", "end up")
_ABOUT = among("about regarding concerning")
# They may follow a topic, and are no part of it.
_AFTERTHOUGHTS = among("please pls plz thing stuff discussion debate saga far across over meetings")
# A question of these alone has no topic.
_FRAME = (_SUMMING | _DECISIONS | _ACTIONS | _EVERYONE | _AFTERTHOUGHTS | GATHERINGS) | among(
    """give show list quick quickly brief briefly short whole entire main key overall general topic
    point item action anything everything open outstanding next steps follow ups up dos miss missed
    catch happened went came sum story made make taken got document doc file notes exactly actually
    assigned need supposed going doing according changed new update"""
)


@dataclass(frozen=True)
class Asked:
    wants: pb.AnswerType.ValueType  # Unspecified for a question like any other.
    topic: Words
    speakers: list[str]  # Those whose words are wanted.
    someone_else: str  # The same, where that is no speaker.
    is_latest: bool


def is_of_speech(words: Words) -> bool:
    """Whether it asks what was said, decided or gone through."""
    own = _own(words)
    return bool(_verbs(own) & (_SAYING | _DECIDING)) or _sums_up(own) or _lists_actions(own)


def asks_summary(words: Words) -> bool:
    own = _own(words)
    return any(word.spelled in _SUMMING for word in own[:6]) or has_phrase(own, _SUMMING_PHRASES)


def asked_of(words: Words, vocabulary: Vocabulary, *, of_meetings: bool) -> Asked:
    own, named = _own(words), _speakers_in(words, vocabulary)
    quoted = {span: names for span, names in named.items() if _is_quoted(own, *span)}
    wants = _wants(own, bool(quoted)) if of_meetings else pb.ANSWER_TYPE_UNSPECIFIED
    if named and has_phrase(own, _DUTY_PHRASES) and own[0].key == "what":
        wants = pb.ANSWER_TYPE_ACTIONS
    if vocabulary.of_dated and _asks_change(own):
        wants = pb.ANSWER_TYPE_TIMELINE
    quoted = {pb.ANSWER_TYPE_ACTIONS: named, pb.ANSWER_TYPE_DECISIONS: {}}.get(wants, quoted)
    left_out = {at for start, end in quoted for at in range(start, end)}
    someone_else = "" if quoted or not of_meetings else _sayer_in(own)
    if (
        wants == pb.ANSWER_TYPE_ACTIONS
        and not quoted
        and (owner := _owner_of_tasks(own)) is not None
    ):
        left_out, someone_else = {owner}, own[owner].text
    rest = [word for at, word in enumerate(words) if at not in left_out]
    is_latest = any(word.spelled in _NOW for word in own) or has_phrase(own, _NOW_PHRASES)
    speakers = list(dict.fromkeys(name for names in quoted.values() for name in names))
    return Asked(
        wants, _topic_in(rest, wants), speakers, someone_else, is_latest and vocabulary.of_dated
    )


def _owner_of_tasks(words: Words) -> int | None:
    """Where the Jen of "Jen's action items" stands."""
    tasks = (at for at, word in enumerate(words[1:]) if word.spelled in _ACTIONS | {"action"})
    owners = (at for at in tasks if words[at].owns or words[at].spelled.endswith("s"))
    return next((at for at in owners if words[at].has_meaning), None)


def _sayer_in(words: Words) -> str:
    """The X of "what did X say"."""
    at = next((at for at, word in enumerate(words[:6]) if word.verb in ("say", "think")), 0)
    subject = [
        word for word in words[2:at] if word.has_meaning and word.key not in _EVERYONE | GATHERINGS
    ]
    return text_of(subject) if subject and words[0].key == "what" and words[1].key in DO else ""


def _topic_in(words: Words, wants: pb.AnswerType.ValueType) -> Words:
    """What is left of "what did we say about X, please"."""
    verbs = _CHANGING if wants == pb.ANSWER_TYPE_TIMELINE else _SAYING | _DECIDING
    # Later in a question, or after "summarise", "report" and "answer" are likelier nouns.
    verb = next((word for word in words if word.verb in verbs), None)
    is_frame = verb is not None and not asks_summary(words) and verb.key[-3:] != "ing"
    rest = [word for word in words if not (is_frame and word is verb)]
    if [word.key for word in rest[-2:]] == ["over", "time"]:
        rest = rest[:-2]
    meant = [
        at
        for at, word in enumerate(rest)
        if word.has_meaning
        and _FRAME.isdisjoint((word.spelled, word.singular))
        and not (
            at < 4
            and word.singular in _VIEWS | {"timeline", "history"}
            and _takes_topic(rest[at + 1 :])
        )
    ]
    if not meant:
        return []
    # From "about" on it is all topic, even "the key" or "the next steps".
    start = next(
        (at + 1 for at, word in enumerate(rest[: meant[0]]) if word.key in _ABOUT), meant[0]
    )
    while not rest[start].has_meaning:
        start += 1
    end = max(at for at, w in enumerate(rest) if w.has_meaning and w.key not in _AFTERTHOUGHTS)
    return rest[start : end + 1]


def _takes_topic(after: Words) -> bool:
    return not after or not after[0].has_meaning


def _wants(words: Words, quotes_someone: bool) -> pb.AnswerType.ValueType:
    keys, verbs = [word.spelled for word in words], _verbs(words)
    at = find(words, ASKING)
    asking, inverted = ("", False) if at is None else (keys[at], _is_inverted(keys[at + 1 :]))
    # In "what timings did we agree on" and "did we agree", one thing is asked for.
    is_open = asking == "what" and inverted
    is_open |= at is None and (AUXILIARIES.isdisjoint(keys[:1]) or "any" in keys[:3])
    decides = verbs & _DECIDING and not has_phrase(words, ("agree with",))
    names_decision = any(word.singular in _DECISIONS for word in words[: (at or 0) + 4])
    if _lists_actions(words):
        return pb.ANSWER_TYPE_ACTIONS
    if (decides and (is_open or has_phrase(words, ("where did we land",)))) or (
        names_decision and (is_open or asking in ("what", "which"))
    ):
        return pb.ANSWER_TYPE_DECISIONS
    if asking == "who" and (verbs & _SAYING or "against" in keys):
        return pb.ANSWER_TYPE_SPEAKER
    by_all = verbs & _SAYING and (_EVERYONE | GATHERINGS | BE | {"been"}).intersection(keys[1:5])
    is_open |= asking in ("how", "why") and inverted and bool(verbs & _OPINING)
    is_open |= asking == "what" and bool(words[(at or 0) + 1 :]) and words[(at or 0) + 1].is_past
    is_about_events = is_open and has_phrase(words, _EVENT_PHRASES)
    is_about_events |= has_phrase(words, _WITHIN_TALK)
    if (
        asks_summary(words)
        or is_about_events
        or (is_open and (quotes_someone or by_all or "discussion" in keys[:5]))
    ):
        return pb.ANSWER_TYPE_DISCUSSION
    return pb.ANSWER_TYPE_UNSPECIFIED


def _is_inverted(after: list[str]) -> bool:
    return bool(after) and after[0] in AUXILIARIES | {"got", "didnt"}


def _speakers_in(words: Words, vocabulary: Vocabulary) -> dict[tuple[int, int], list[str]]:
    """By where they stand. The longest name counts: "Grad E", and not every "Grad"."""
    found, start = {}, 0
    while start < len(words):
        for end in range(min(start + MOST_NAME_WORDS, len(words)), start, -1):
            if (run := "".join(word.spelled for word in words[start:end])) in vocabulary.speakers:
                found[start, end] = list(vocabulary.speakers[run].values)
                start = end - 1
                break
        start += 1
    return found


def _is_quoted(words: Words, start: int, end: int) -> bool:
    """As in "did Sam say", "Sam's worry" and "according to Sam"."""
    before = [word.spelled for word in words[:start] if word.key != "the"]
    after = words[end : end + 2]
    owns = end <= len(words) and (words[end - 1].owns or words[end - 1].spelled.endswith("s"))
    if owns and any(word.singular in _VIEWS for word in after):
        return True
    if after[:1] and after[0].key == "and":  # "Did Sam and Kim say".
        after = [word for word in words[end : end + 6] if word.verb in _SAYING]
    follows_verb = not (DO | {"and", "has"}).isdisjoint(before[-1:])
    says = bool(after) and after[0].verb in _SAYING and (after[0].is_past or follows_verb)
    return says or before[-2:] == ["according", "to"]


def _lists_actions(words: Words) -> bool:
    return any(word.spelled in _ACTIONS for word in words[:5]) or has_phrase(words, _ACTION_PHRASES)


def _asks_change(words: Words) -> bool:
    """And not "how did we change it", which asks for the way."""
    keys = [word.spelled for word in words]
    is_past = keys[:2] in (["how", "did"], ["how", "has"], ["how", "have"])
    changed = any(word.verb in _CHANGING for word in words[3:]) and keys[2] not in ("we", "i")
    return (is_past and changed) or has_phrase(words, _CHANGE_PHRASES)


def _sums_up(words: Words) -> bool:
    return asks_summary(words) or has_phrase(words, _EVENT_PHRASES)


def _own(words: Words) -> Words:
    """Without what a follow-up has borrowed, in brackets, from the question before."""
    borrowed = [at for at, word in enumerate(words) if word.text.startswith("(")]
    return words[: borrowed[-1]] if borrowed and words[-1].text.endswith(")") else words


def _verbs(words: Words) -> set[str]:
    return {word.verb for word in words}
