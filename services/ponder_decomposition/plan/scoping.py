"""Plans a question within the files, dates and speakers that its own words choose."""

from dataclasses import dataclass, replace

from ponder.conventions.days import written, written_range
from ponder.conventions.speakers import fullest
from ponder.conventions.steps import is_digest
from ponder.text import letters
from ponder.v1 import plan_pb2 as pb
from ponder.v1.evidence_pb2 import Vocabulary
from ponder_decomposition.plan import speech
from ponder_decomposition.plan.draft import one_step
from ponder_decomposition.plan.parts import split_parts, topic_of, with_context
from ponder_decomposition.plan.planner import plan_for
from ponder_decomposition.plan.times import When, of_kind, when_of
from ponder_decomposition.plan.wants import REQUESTS
from ponder_decomposition.words import (
    ASKING,
    PREPOSITIONS,
    Words,
    find,
    has_phrase,
    keys_of,
    question_of,
    said,
    text_of,
    words_of,
)

_WANTED = {
    pb.ANSWER_TYPE_SUMMARY: "a summary",
    pb.ANSWER_TYPE_DISCUSSION: "what was said",
    pb.ANSWER_TYPE_DECISIONS: "what was decided",
    pb.ANSWER_TYPE_ACTIONS: "who is to do what",
    pb.ANSWER_TYPE_TIMELINE: "what was said on each date",
}
_ROLES = {
    "chair": ("ran", "led", "hosted", "chaired", "moderated", "facilitated"),
    "scribe": ("took notes", "took the notes", "took minutes", "took the minutes"),
    "attendees present": ("came", "attended", "joined", "showed up", "there", "at the"),
}
# Someone's tasks are looked for in so many meetings, and anything else that names none in one.
_RECENT_MEETINGS = 4


@dataclass(frozen=True)
class _Files:
    ids: list[str]
    named: str


def scoped_plan(typed: Words, vocabulary: Vocabulary, max_steps: int) -> pb.Plan:
    words, files = _files_in(typed, vocabulary)
    of_speech = speech.is_of_speech(words)
    when = when_of(words, vocabulary, of_speech=of_speech)
    words = when.words or words
    of_meetings = vocabulary.of_meetings or when.names_occasion or (of_speech and when.filters)
    asked = speech.asked_of(words, vocabulary, of_meetings=of_meetings)
    if when.said[1:] and find(typed, ("vs", "versus")) is not None:
        asked = replace(asked, wants=pb.ANSWER_TYPE_TIMELINE)
    title = text_of(asked.topic)
    if when.names_occasion and any(phrase.endswith(f" {title}") for phrase in when.said):
        asked = replace(asked, topic=[])  # "The latest email" is where to look, and no topic.
    if speech.asks_summary(words) and letters(title) in vocabulary.titles:
        files = _Files(list(vocabulary.titles[letters(title)].values), f"“{title}”")
        asked = replace(asked, topic=[])

    if _is_whole(words, asked, is_placed=bool(files.ids or when.said)):
        plan = _whole(question_of(typed), asked.wants)
        if of_meetings and not (files.ids or when.filters):
            when = _recent(
                when, vocabulary, _RECENT_MEETINGS if asked.speakers or asked.someone_else else 1
            )
    else:
        plan = _on_a_topic(words, asked, when, max_steps)
        # "Who proposed starting in May" need not ask about May's meetings.
        is_sure = when.names_occasion or (of_speech and when.after == when.before)
        if when.filters and not (is_sure or is_digest(plan.sub_queries[0])):
            plan.dates_in_doubt = True
    for step in plan.sub_queries:
        own = asked
        if not is_digest(step):
            wording = words_of(step.text, Vocabulary(names=vocabulary.names))
            own = speech.asked_of(wording, vocabulary, of_meetings=of_meetings)
        _confine(step, replace(own, is_latest=asked.is_latest), when, files)
    plan.reasoning += _why(plan, when, files)
    if when.said and not when.filters and vocabulary.of_several_undated:
        plan.incomplete = f"No meeting has a date, so I cannot tell which is {when.said[0]}"
    return plan


def _files_in(words: Words, vocabulary: Vocabulary) -> tuple[Words, _Files]:
    """The other words, and the documents that some name by their files."""
    files = [at for at, word in enumerate(words) if word.key in vocabulary.files]
    ids = [key for at in files for key in vocabulary.files[words[at].key].values]
    dropped = {*files, *(at - 1 for at in files if at and words[at - 1].key in PREPOSITIONS)}
    rest = [word for at, word in enumerate(words) if at not in dropped]
    return rest, _Files(ids, " and ".join(words[at].text for at in files))


def _is_whole(words: Words, asked: speech.Asked, *, is_placed: bool) -> bool:
    """`is_placed`: it names a file or a time, which may be all that it says."""
    if any(word.has_meaning and word.key not in REQUESTS for word in asked.topic):
        return False
    if asked.wants in _WANTED or speech.asks_summary(words):
        return True
    return is_placed and find(words, ASKING - {"what"}) is None


def _whole(question: str, wants: pb.AnswerType.ValueType) -> pb.Plan:
    if wants not in (pb.ANSWER_TYPE_DECISIONS, pb.ANSWER_TYPE_ACTIONS):
        wants = pb.ANSWER_TYPE_SUMMARY
    plan = one_step(question, wants, f"It asks for {_WANTED[wants]}, so I read from end to end.")
    plan.sub_queries[0].whole = True
    return plan


def _on_a_topic(words: Words, asked: speech.Asked, when: When, max_steps: int) -> pb.Plan:
    # A bare "and why" asks nothing more of a digest.
    parts = [part for part in split_parts(words) if topic_of(part)]
    if asked.wants in _WANTED and not parts[1:]:
        topic = text_of(asked.topic)
        plan = one_step(topic, asked.wants, f"It asks {_WANTED[asked.wants]} about “{topic}”.")
        if speech.asks_summary(words):
            plan.sub_queries[0].broad = True
        return plan
    if when.said and keys_of(words) in (["who", "was"], ["who", "were"]):
        words = said("who was there")
    if keys_of(words[:1]) in (["who"], ["which"], ["was"]) and when.said and not asked.wants:
        words = _with_role(words)
    return plan_for(words, max_steps)


def _with_role(words: Words) -> Words:
    """Minutes list who was there and in what role, under words that no asker uses."""
    roles = (role for role, phrases in _ROLES.items() if has_phrase(words, phrases))
    return with_context(words, said(next(roles, "")))


def _recent(when: When, vocabulary: Vocabulary, count: int) -> When:
    dates = list(dict.fromkeys(each.date for each in of_kind("meeting", vocabulary)))[:count]
    return When(when.words, dates[-1], dates[0]) if dates else when


def _confine(step: pb.SubQuery, asked: speech.Asked, when: When, files: _Files) -> None:
    if asked.wants == pb.ANSWER_TYPE_SPEAKER:
        step.wants = asked.wants
    elif asked.speakers:
        step.speakers.values.extend(asked.speakers)
    elif asked.someone_else and not when.document_ids:  # A mail is its sender's words.
        step.attributed_to = asked.someone_else
    if ids := files.ids or when.document_ids:
        step.document_ids.values.extend(ids)
    latest = asked.is_latest or bool(when.before and not when.after)
    step.MergeFrom(
        pb.SubQuery(after=when.after or None, before=when.before or None, latest=latest or None)
    )


def _why(plan: pb.Plan, when: When, files: _Files) -> str:
    reasons = [f" I look only in {files.named}."] if files.ids else []
    if when.filters and when.said:
        meant = " and ".join(f"“{words}”" for words in when.said)
        dates = written_range(when.after, when.before).removeprefix("on ")
        reasons.append(f" For {meant}, I look only at what is dated {dates}.")
    elif when.filters:
        which = "the latest, of" if when.after == when.before else "those since"
        reasons.append(f" It names no meeting, so I take {which} {written(when.after)}.")
    if speakers := fullest([name for step in plan.sub_queries for name in step.speakers.values]):
        reasons.append(f" It asks about {' and '.join(speakers)}, so I look for their turns.")
    return "".join(reasons)
