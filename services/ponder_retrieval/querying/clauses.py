"""A condition, with the words of the question that it is read from."""

from typing import NamedTuple

from ponder_retrieval.querying.links import Links
from ponder_retrieval.querying.query import Condition, Test
from ponder_retrieval.querying.question import around

Features = dict[str, float]

# By the cue that asks for each.
COMPARISONS: dict[str, Test] = {"from": ">=", "to": "<=", "over": ">", "under": "<"}
NEAR = 4  # In words.


class Clause(NamedTuple):
    condition: Condition
    mask: int
    cues: int
    promise: float  # A rough worth, by which the unlikeliest are never ranked.
    features: Features

    @property
    def words(self) -> int:
        return self.mask | self.cues

    @property
    def names_a_value(self) -> bool:
        condition = self.condition
        return condition.test in ("is", "=", "in") and not (self.cues or condition.negated)


def clause_of(
    links: Links, condition: Condition, mask: int, cues: int, worth: float, facts: Features
) -> Clause:
    """With how near, and how surely, the question names its column."""
    field, question = condition.field, links.question
    mention, words = links.mentions[field], mask | cues
    named, beside = mention.strength(~mask), mention.strength(around(words, 2) & ~mask)
    features = facts | {
        "named": named,
        "beside": beside,
        "touching": mention.strength(around(words, 1) & ~mask),
        "name_share": mention.share * bool(named),
        "hops": field.hops,
        "via_named": links.mentions[field.via].strength(~mask) if field.via else 0,
        f"{condition.test} {field.flavour}": 1,
        "label": field.is_label,
        "in_title": mask & links.titled == mask,
        "own_name": mention.spelt & mask == mask,
        "only_cue": not mask & question.content,
        "a_column's": any(m.share > 0.6 and m.spelt & mask == mask for m in links.mentions.values())
        and condition.test != "is"
        and "present" not in facts,
    }
    promise = worth + 0.25 * named + 0.35 * beside + 0.3 * bool(cues) - 0.1 * field.hops
    promise -= (
        0.4 * features["only_cue"] + 0.2 * features["in_title"] + 0.5 * features["a_column's"]
    )
    return Clause(condition, mask, cues, promise, features)
