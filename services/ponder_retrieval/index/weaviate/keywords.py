"""The keyword searches that Weaviate has no single query for: by phrase, and by subject."""

import asyncio
import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import fmean

from weaviate.classes.query import Filter, FilterReturn

from ponder_retrieval.index import Scored
from ponder_retrieval.index.protocol import OPENING_BONUS, PHRASE_SHARE
from ponder_retrieval.index.weaviate.schema import pairs, token, tokens
from ponder_retrieval.index.weaviate.statistics import Counts
from ponder_retrieval.index.weaviate.tenant import K1, Conditions, Found, Tenant, holding_any

PAGE = 100
_B = 0.75


async def with_phrases(
    tenant: Tenant,
    scope: Conditions,
    terms: Sequence[str],
    phrases: Sequence[list[str]],
    counts: Counts,
    limit: int,
) -> Scored:
    """Weaviate finds the entries that have a phrase's pairs, and here they are checked for it."""
    weights = {
        tuple(tokens(phrase)): sum(_idf(counts.holders[word], counts.entries) for word in phrase)
        for phrase in phrases
        if phrase and all(counts.holders[word] for word in phrase)
    }
    sought, depth = sorted(weights, key=lambda phrase: -weights[phrase]), max(PAGE, 2 * limit)
    found: dict[str, Found] = {}
    while sought:
        page = await tenant.best([*scope, _holding_a_phrase(sought)], terms, depth, "stems")
        found.update((each.passage_id, each) for each in page)
        # A common phrase may have crowded out the rare ones, which are worth more.
        sought = sought[: len(sought) // 2] if len(page) == depth else []
    if not found:
        return []

    usual_length = fmean(len(each.properties["stems"]) for each in found.values())
    needles = [(" ".join(phrase), weight) for phrase, weight in weights.items()]
    scored = []
    for each in found.values():
        stems = each.properties["stems"]
        damping = K1 * (1 - _B + _B * len(stems) / usual_length)
        held = [(times, weight) for needle, weight in needles if (times := stems.count(needle))]
        if held:
            best = max(weight * (K1 + 1) * times / (times + damping) for times, weight in held)
            scored.append(replace(each, score=each.score + PHRASE_SHARE * best))
    return best_first(scored)[:limit]


async def about(
    tenant: Tenant, scope: Conditions, subjects: Sequence[str], terms: Sequence[str], limit: int
) -> dict[str, list[str]]:
    """A text has hundreds of possible subjects and few real ones, so they are sought together."""
    depth = max(PAGE, limit)

    async def entries(conditions: Conditions) -> tuple[list[Found], list[Found]]:
        if not (some := await tenant.some(conditions, depth, "subjects", "opens")):
            return [], []
        return some, await tenant.best(conditions, terms, depth, "subjects", "opens")

    conditions = [*scope, holding_any("subjects", subjects)]
    some, best = await entries(conditions)
    if len(some) == depth and len(subjects) > 1:
        parts = _split(subjects, some)
        each = await asyncio.gather(*(about(tenant, scope, part, terms, limit) for part in parts))
        return {subject: ids for found in each for subject, ids in found.items()}
    if len(some) == depth:
        openings = await entries([*conditions, Filter.by_property("opens").equal(True)])
        some, best = some + openings[0], best + openings[1]

    by_subject: dict[str, list[Found]] = {}
    for entry in {entry.passage_id: entry for entry in some + best}.values():
        score = entry.score + OPENING_BONUS * entry.properties["opens"]
        for held in entry.properties["subjects"].split():
            by_subject.setdefault(held, []).append(replace(entry, score=score))
    return {
        subject: [passage_id for passage_id, _ in best_first(by_subject[token(subject)])[:limit]]
        for subject in subjects
        if token(subject) in by_subject
    }


def best_first(found: Iterable[Found]) -> Scored:
    ranked = sorted(found, key=lambda each: (-each.score, each.properties["added"]))
    return [(each.passage_id, each.score) for each in ranked]


def _split(subjects: Sequence[str], seen: Sequence[Found]) -> list[list[str]]:
    """The one that did most to fill the page, and the others."""
    held = " ".join(entry.properties["subjects"] for entry in seen)
    commonest = max(subjects, key=lambda subject: held.count(token(subject)))
    return [[commonest], [subject for subject in subjects if subject != commonest]]


def _holding_a_phrase(phrases: Sequence[tuple[str, ...]]) -> FilterReturn:
    ways = [Filter.by_property("pairs").contains_all(pairs(p)) for p in phrases if len(p) > 1]
    if words := [phrase[0] for phrase in phrases if len(phrase) == 1]:
        ways.append(Filter.by_property("stems").contains_any(words))
    return Filter.any_of(ways)


def _idf(holders: int, entries: int) -> float:
    return math.log((max(holders, entries) + 1) / (holders + 0.5))
