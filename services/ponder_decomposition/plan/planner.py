"""Draws up the plan for a question that stands alone."""

from ponder.conventions.steps import chain_to
from ponder.v1 import plan_pb2 as pb
from ponder_decomposition.plan import parts
from ponder_decomposition.plan.chains import add_chain
from ponder_decomposition.plan.comparisons import add_comparison, find_comparison
from ponder_decomposition.plan.draft import Draft
from ponder_decomposition.plan.wants import REQUESTS, wants_of
from ponder_decomposition.words import (
    ASKING,
    AUXILIARIES,
    PREPOSITIONS,
    SPEAKERS,
    Words,
    among,
    find,
    keys_of,
    text_of,
)

# Ponder's own words for what a library holds.
_HOLDINGS = among("document file page article note call meeting transcript recording talk report")
_DEALS_WITH = among("mention discuss cover describe talk refer deal")
# A question with more to it than this rarely rests on one passage, whatever its grammar.
_SIMPLE_WORDS = 6
_WANTED = {
    pb.ANSWER_TYPE_UNSPECIFIED: "It asks one thing",
    pb.ANSWER_TYPE_NAME: "It asks for one fact",
    pb.ANSWER_TYPE_NUMBER: "It asks for an amount",
    pb.ANSWER_TYPE_DATE: "It asks for a time",
    pb.ANSWER_TYPE_YES_NO: "It asks whether something is so",
    pb.ANSWER_TYPE_LIST: "It asks for a list",
    pb.ANSWER_TYPE_STEPS: "It asks for steps to follow",
    pb.ANSWER_TYPE_SUMMARY: "It asks for an account, not one fact",
}


def plan_for(words: Words, max_steps: int) -> pb.Plan:
    draft = Draft(max_steps)
    plan = _drafted(words, draft)
    plan.sub_queries.extend(draft.steps)
    plan.reasoning += "."
    if draft.is_crowded:
        plan.incomplete = f"It takes more steps than the {max_steps} that MAX_SUBQUERIES allows"
    weight = sum(word.has_meaning + word.is_name for word in words)
    involved = weight > _SIMPLE_WORDS + 1 or sum(word.is_name for word in words) > 1
    # "X was built by a man born in what year" is short, and still takes two passages.
    involved |= len(words) > _SIMPLE_WORDS and any(
        w.is_name for w in words[: find(words, ASKING) or 0]
    )
    # Background about the asker makes a question longer, and no deeper.
    involved &= SPEAKERS.isdisjoint(keys_of(words)) and find(words, ASKING | {"name"}) is not None
    plan.complexity = min(5, max(len(draft.steps), 1 + involved))
    return plan


def _drafted(words: Words, draft: Draft) -> pb.Plan:
    if theme := _theme_of_listing(words):
        draft.add(theme, pb.ANSWER_TYPE_SUMMARY)
        reason = f"It asks which documents deal with “{text_of(theme)}”"
        return pb.Plan(intent=pb.INTENT_EXPLORATION, reasoning=reason, listing=True)
    if draft.room > 1 and (plan := _split(words, draft)):
        return plan
    if wants_of(words) == pb.ANSWER_TYPE_SUMMARY and words[0].key in REQUESTS:
        draft.add(parts.topic_of(words) or words, pb.ANSWER_TYPE_SUMMARY)
    else:
        add_chain(words, draft)
    if (depth := len(draft.steps)) > 1:
        reason = f"It describes things that it does not name, so it takes {depth} look-ups in turn"
        return pb.Plan(intent=pb.INTENT_MULTI_PART, reasoning=reason)
    return pb.Plan(intent=draft.steps[0].intent, reasoning=_WANTED[draft.steps[0].wants])


def _split(words: Words, draft: Draft) -> pb.Plan | None:
    clues = parts.split_clues(words)
    first, *others = parts.split_parts(words)
    comparison = None if others else find_comparison(words)
    if comparison and len(comparison.sides) <= draft.room and not clues[2:]:
        add_comparison(comparison, draft)
        reason = f"It compares {_quoted(comparison.sides)}, so I ask the same of each"
        return pb.Plan(
            intent=pb.INTENT_COMPARISON,
            reasoning=reason,
            criterion=comparison.criterion,
            attribute=comparison.attribute or None,
        )
    if clues and not others and not _is_deep_chain(words):
        for clue in parts.at_most(clues, draft.room):
            draft.add(clue, pb.ANSWER_TYPE_SUMMARY, clue=True)
        reason = "It is long, and different documents may bear out its clauses"
        return pb.Plan(intent=pb.INTENT_MULTI_PART, reasoning=reason)
    if sides := parts.split_contrast(first):
        for topic, side in sides:
            draft.add(side, pb.ANSWER_TYPE_SUMMARY, topic=topic)
        for part in others:
            for topic, side in sides if len(sides) <= draft.room else []:
                draft.add(parts.with_subject(part, side[2:]), pb.ANSWER_TYPE_SUMMARY, topic=topic)
        reason = f"It contrasts {_quoted([topic for topic, _ in sides])}, so each needs evidence"
        return pb.Plan(intent=pb.INTENT_COMPARISON, reasoning=reason)
    if others:
        _add_parts(parts.at_most([first, *others], draft.room), draft)
        return pb.Plan(intent=pb.INTENT_MULTI_PART, reasoning=f"It asks {len(others) + 1} things")
    return None


def _is_deep_chain(words: Words) -> bool:
    trial = Draft(len(words))
    add_chain(words, trial)
    return len(chain_to(trial.steps[-1], pb.Plan(sub_queries=trial.steps))) > 2


def _add_parts(asked: list[Words], draft: Draft) -> None:
    first = asked[0]
    answer = add_chain(first, draft, topic=text_of(first), reserve=len(asked) - 1)
    topic = parts.topic_of(first)
    subject = [word for word in first if word.is_name][-1:] or topic
    if subject == topic and topic[1:] and topic[-1].verb and find(first, AUXILIARIES):
        subject = topic[:-1] if topic[-1].is_past or first[0].key == "how" else topic
    # After "who founded X", "he" is the answer. After "who is X", it is X.
    finds_someone = first[0].key == "who" and subject != topic
    for at, part in enumerate(asked[1:], 2):
        personal = find(part, parts.PERSONAL | {"they", "their"}) is not None
        whole = part
        if subject and parts.lacks_subject(part):
            whole = parts.with_subject(part, [answer] if personal and finds_someone else subject)
        add_chain(whole, draft, topic=text_of(part), reserve=len(asked) - at)


def _theme_of_listing(words: Words) -> Words:
    """The X of "which documents mention X"."""
    at = next((at for at, word in enumerate(words[:5]) if word.verb in _DEALS_WITH), 0)
    held = [word for word in words[1:at] if word.singular in _HOLDINGS]
    if not (held and held[0].singular != held[0].key and words[0].key in ("which", "what", "list")):
        return []
    theme = words[at + 1 :]
    return theme[1:] if set(keys_of(theme[:1])) & PREPOSITIONS else theme


def _quoted(sides: list[str]) -> str:
    return " and ".join(f"“{side}”" for side in sides)
