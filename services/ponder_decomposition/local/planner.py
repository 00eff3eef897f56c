"""The local planner: classifies a question and splits it, by the shape of its English."""

import re

from ponder.text import terms
from ponder.v1 import plan_pb2 as pb
from ponder_decomposition.grammar import parts
from ponder_decomposition.grammar.english import AUXILIARIES, QUESTION_WORDS, TASKS, any_of
from ponder_decomposition.grammar.masking import Masked
from ponder_decomposition.local.chains import add_chain
from ponder_decomposition.local.comparisons import add_comparison, find_comparison, find_contrast
from ponder_decomposition.local.steps import Steps

_HOW_TO = re.compile(
    r"\bhow (?:to|(?:do|can|should|would|could) (?:I|i|we|you|one))\b|\bsteps (?:to|for)\b"
    r"|\b(?:best|right|easiest) way to\b|\bwalk me through\b|\b(?:code|usage) examples?\b"
    r"|^(?:show|give)(?: me)?(?: an?| some)? examples?\b"
    r"|\bwhat (?:should|can|do) I do$"
)
_EXPLORATION = re.compile(
    r"^(?:please |(?:can|could) you )*(?:explain|describe|discuss|summari[sz]e|outline|list|show"
    r"|tell (?:me|us) (?:more )?about|give (?:me|us))\b|^how (?:does|do) .+ work\b"
    r"|^how (?:does|do|is|are) (?!.*\b(?:called|known)\b)|\b(?:overview|summary) of\b"
    r"|^what (?:\w+ ){1,4}(?:said|say|discussed|decided?|know|known) (?:about|on|regarding)\b"
    r"|^what (?:is|was) the (?:status|state) of\b|^what (?:happens|should I)\b"
    r"|^what (?:\w+ ){0,4}(?:best practices|pros and cons|benefits|advantages|drawbacks|options"
    r"|risks|concerns|limitations|ways|caveats)\b"
)
_LISTING = re.compile(
    r"^(?:which|what|in which|(?:list|find|show)(?: me)?(?: all| every)?(?: the)?) "
    r"(?:documents|files|pages|articles|notes|calls|meetings|transcripts|recordings|talks|reports)"
    r" (?:(?:that|which|where|were|was|are|is|do|did) )*"
    r"(?:(?:mention|discuss|cover|describe|talk|refer|deal)\w*(?: about| to| with)?|about|on) (.+)"
)
# As it is typed into a search box: "install it behind a proxy".
_TASK = re.compile(rf"{any_of(TASKS)} \S+ \S", re.I)
# As a program prints it: "KeyError: 'id'", "error: no such file", "[Errno 2]".
_ERROR_MESSAGE = re.compile(
    r"^\W*(?:[\w.]*(?:error|exception)|fatal|panic)(?:\[\w+\])?:|\[errno ", re.I
)
_QUESTION = re.compile(rf"\b{any_of(QUESTION_WORDS)}\b|^{any_of(AUXILIARIES | {'name'})}\b")
_LONGEST_COMPARISON_WORDS = 30
# A question with more to it than this rarely rests on one passage, whatever its grammar.
_SIMPLE_TERMS = 7


def plan_for(question: str, max_sub_queries: int) -> pb.Plan:
    masked = Masked(question)
    involved = len(terms(question)) > _SIMPLE_TERMS or masked.name_count > 1
    steps = Steps(masked, max_sub_queries)
    plan = _draft(question, masked, steps)
    plan.sub_queries.extend(steps.sub_queries)
    for sub_query in plan.sub_queries:
        sub_query.text = sub_query.text or question
    if len(plan.sub_queries) == 1 and plan.intent != pb.INTENT_EXPLORATION:
        plan.sub_queries[0].text = question
    plan.complexity = min(5, max(len(plan.sub_queries), 1 + involved))
    return plan


def _draft(question: str, masked: Masked, steps: Steps) -> pb.Plan:
    text = masked.text
    if _ERROR_MESSAGE.search(question):
        steps.add(text, pb.INTENT_HOW_TO)
        return _plan(pb.INTENT_HOW_TO, 0.8, "It is an error message, so I look for what to do")
    if listing := _LISTING.match(text):
        steps.add(listing[1], pb.INTENT_EXPLORATION)
        reason = f"It asks which documents deal with “{masked.reveal(listing[1])}”"
        return _plan(pb.INTENT_EXPLORATION, 0.9, reason, listing=True)

    first, *others = parts.split_parts(text) if steps.room > 1 else [text]
    if steps.room > 1 and (sides := find_contrast(first)[: steps.room]):
        _add_contrast(first, sides, others, steps)
        reason = f"It contrasts {_quoted(sides, masked)}, so each side needs evidence of its own"
        return _plan(pb.INTENT_COMPARISON, 0.9, reason)
    if others:
        _add_parts([first, *others], steps)
        return _plan(pb.INTENT_MULTI_PART, 0.85, f"It asks {len(others) + 1} things")

    short = len(question.split()) <= _LONGEST_COMPARISON_WORDS
    comparison = find_comparison(text) if short else None
    if comparison and len(comparison.sides) <= steps.room:
        add_comparison(comparison, masked, steps)
        reason = f"It compares {_quoted(comparison.sides, masked)}, so I ask the same of each"
        return _plan(pb.INTENT_COMPARISON, 0.85, reason, criterion=comparison.criterion)
    if steps.room > 1 and (clues := parts.split_clues(text, question)):
        for clue in _at_most(clues, steps.room):
            steps.add(clue, pb.INTENT_EXPLORATION, clue=True)
        reason = "It is long, and different documents may bear out its clauses"
        return _plan(pb.INTENT_MULTI_PART, 0.6, reason)

    intent = _intent_of(text, asked=question.rstrip().endswith(("?", "？")))
    if intent == pb.INTENT_EXPLORATION and _TASK.match(question):
        intent = pb.INTENT_HOW_TO
    if intent != pb.INTENT_SINGLE_FACT:
        steps.add(parts.theme_of(text), intent)
        wanted = "steps to follow" if intent == pb.INTENT_HOW_TO else "an account, not one fact"
        return _plan(intent, 0.8, f"It asks for {wanted}")
    add_chain(text, steps)
    if (depth := len(steps.sub_queries)) > 1:
        reason = f"It describes things that it does not name, so it takes {depth} look-ups in turn"
        return _plan(pb.INTENT_MULTI_PART, 0.75, reason)
    return _plan(pb.INTENT_SINGLE_FACT, 0.8, "It asks for one fact")


def _intent_of(text: str, *, asked: bool = True) -> pb.Intent.ValueType:
    if _HOW_TO.search(text):
        return pb.INTENT_HOW_TO
    if _EXPLORATION.search(text) or not (asked or _QUESTION.search(text)):
        return pb.INTENT_EXPLORATION
    return pb.INTENT_SINGLE_FACT


def _add_contrast(request: str, sides: list[str], others: list[str], steps: Steps) -> None:
    for side in sides:
        steps.add(f"what is {side}", pb.INTENT_EXPLORATION, topic=side)
    for part in others:
        each = [(parts.keep_subject(parts.topic_of(part), side), side) for side in sides]
        if each[0][0] == each[1][0]:
            each = [(part, parts.topic_of(part))]
        for text, topic in each if len(each) <= steps.room else []:
            steps.add(text, pb.INTENT_EXPLORATION, topic=topic)
    if steps.room:
        steps.add(request, pb.INTENT_EXPLORATION)


def _add_parts(asked: list[str], steps: Steps) -> None:
    asked = _at_most(asked, steps.room)
    subject, answer = parts.subject_of(asked[0]), ""
    for at, part in enumerate(asked):
        text = part
        if at:
            follows = answer and parts.refers_to_answer(part, asked[0])
            text = parts.keep_subject(part, answer if follows else subject)
        intent, topic = _intent_of(text), parts.topic_of(part)
        if intent == pb.INTENT_SINGLE_FACT:
            found = add_chain(text, steps, topic=topic, reserve=len(asked) - at - 1)
            answer = answer if at else found
        else:
            steps.add(parts.theme_of(text), intent, topic=topic)


def _at_most(pieces: list[str], count: int) -> list[str]:
    """What does not fit shares the last sub-query, and is not dropped."""
    return [*pieces[: count - 1], ", ".join(pieces[count - 1 :])] if pieces[count:] else pieces


def _quoted(sides: list[str], masked: Masked) -> str:
    return " and ".join(f"“{masked.reveal(side)}”" for side in sides)


def _plan(
    intent: pb.Intent.ValueType,
    confidence: float,
    reason: str,
    *,
    criterion: pb.Criterion.ValueType | None = None,
    listing: bool | None = None,
) -> pb.Plan:
    return pb.Plan(
        intent=intent,
        intent_confidence=confidence,
        reasoning=f"{reason}.",
        criterion=criterion,
        listing=listing,
    )
