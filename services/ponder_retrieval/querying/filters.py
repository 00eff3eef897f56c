"""Lists the conditions that a question's words could put to a table, and their combinations."""

from collections.abc import Iterator, Sequence
from itertools import permutations
from typing import cast

from ponder.text import terms
from ponder_retrieval.querying.clauses import COMPARISONS, NEAR, Clause, Features, clause_of
from ponder_retrieval.querying.cues import denied_by
from ponder_retrieval.querying.fields import Field, spoken
from ponder_retrieval.querying.links import Links, sureness
from ponder_retrieval.querying.quantities import on_amounts, on_periods
from ponder_retrieval.querying.query import Condition, Test
from ponder_retrieval.querying.question import (
    Question,
    around,
    first_of,
    gap_between,
    places,
    plain,
)

Filter = tuple[Clause, ...]

_MOST_CLAUSES, _BEAM, _MOST_TOGETHER = 32, 36, 4
_COST = 0.35  # A clause that promises less makes its filter less promising.


def clauses_of(links: Links) -> list[Clause]:
    """The most promising first."""
    direct = _by_promise([*_on_values(links), *on_amounts(links), *on_periods(links)])
    named = [clause for clause in direct[: _MOST_CLAUSES // 2] if clause.names_a_value]
    derived = [*_negated(links, named), *_any_of(named), *_relative(links, named)]
    return _by_promise([*direct, *derived, *_present(links), *_between_columns(links)])


def filters_of(clauses: Sequence[Clause]) -> list[Filter]:
    """The empty one, and the most promising sets that use no word twice."""
    level: list[Filter] = [(clause,) for clause in clauses]
    found = list(level)
    for _ in range(_MOST_TOGETHER - 1):
        level = [
            (*chosen, clause)
            for chosen in sorted(level, key=_lack_of_promise)[:_BEAM]
            for clause in clauses[clauses.index(chosen[-1]) + 1 :]
            if all(_go_together(clause, other) for other in chosen)
        ]
        found += level
    best = sorted(found, key=_lack_of_promise)[:_BEAM]
    alone = [each for each in found[: min(4, len(clauses))] if each not in best[:2]]
    return [(), *best[:2], *alone, *(each for each in best[2:] if each not in alone)]


def alternatives(clauses: Sequence[Clause]) -> Iterator[list[Clause]]:
    """Those that name different values of one column, in the question's order."""
    by_test: dict[tuple[Field, Test], list[Clause]] = {}
    for clause in (c for c in clauses if c.names_a_value and "any_of" not in c.features):
        own = by_test.setdefault((clause.condition.field, clause.condition.test), [])
        if not any(clause.mask & o.mask or clause.condition == o.condition for o in own):
            own.append(clause)
    for own in by_test.values():
        for length in sorted({2, len(own)}) if own[1:] else ():
            yield sorted(own[:length], key=lambda clause: clause.mask)


def _by_promise(clauses: list[Clause]) -> list[Clause]:
    return sorted(clauses, key=lambda clause: -clause.promise)[:_MOST_CLAUSES]


def _lack_of_promise(chosen: Filter) -> float:
    return sum(_COST - clause.promise for clause in chosen)


def _go_together(one: Clause, other: Clause) -> bool:
    first, second = one.condition, other.condition
    narrow = {first.test[0], second.test[0]} == {"<", ">"} or first.negated or second.negated
    overlap = first.test == second.test == "in" or "part" in (*one.features, *other.features)
    return (first.field is not second.field or narrow or overlap) and not one.words & other.words


def _on_values(links: Links) -> Iterator[Clause]:
    question = links.question
    for field, found in links.values.items():
        for named in found:
            is_figure = question.said(named.mask).isdigit()
            length = max((named.mask & question.content).bit_count(), 1)
            facts: Features = {
                named.how: 1,
                "share": named.share,
                "loose": named.loose,
                "several": len(named.texts) > 1,
                "digits": is_figure,
                "inflected": question.said(named.mask) not in plain(" ".join(named.texts[:5])),
                "long_cells": field.column.width > 40,
                "columned": max(links.columned[at] for at in places(named.mask)),
            }
            worth = sureness(named) * (0.5 + 0.5 * length) - 0.2 * is_figure
            denied = named.loose and _denies(question, named.mask, named.texts[0])
            condition = Condition(field, "is", named.texts, denied)
            yield clause_of(links, condition, named.mask, 0, worth, facts)


def _denies(question: Question, mask: int, name: str) -> bool:
    """As `unpaid` does a column or a value called Paid."""
    own = terms(spoken(name))
    words = ((question.words[at], question.stems[at]) for at in places(mask))
    return any(denied_by(word) and its_stem not in own for word, its_stem in words)


def _negated(links: Links, valued: Sequence[Clause]) -> Iterator[Clause]:
    for clause in valued:
        earlier = around(clause.mask, NEAR + 1) & (1 << first_of(clause.mask)) - 1
        if cues := links.question.cued("not") & earlier:
            facts = {"negated": 1, "negation_gap": gap_between(cues, clause.mask) / NEAR}
            condition = clause.condition._replace(negated=not clause.condition.negated)
            yield Clause(
                condition, clause.mask, cues, clause.promise + 0.2, clause.features | facts
            )


def _any_of(valued: Sequence[Clause]) -> Iterator[Clause]:
    for own in alternatives(valued):
        values = dict.fromkeys(value for clause in own for value in clause.condition.values)
        condition = own[0].condition._replace(values=cast(tuple[str, ...], tuple(values)))
        weakest = min(own, key=lambda clause: clause.promise)
        mask, promise = sum(c.mask for c in own), sum(c.promise - _COST for c in own) + _COST
        yield Clause(condition, mask, 0, promise, weakest.features | {"any_of": 1})


def _relative(links: Links, valued: Sequence[Clause]) -> Iterator[Clause]:
    """More than that row has, the same as it has, or after it."""
    question, view = links.question, links.view
    for anchor in valued[:3]:
        earlier, own = (1 << first_of(anchor.mask)) - 1, anchor.condition.field
        named = [
            f for f in view.own if f is not own and links.mentions[f].strength(~anchor.mask) > 0.5
        ]
        ways: list[tuple[str, Field, Test, int]] = []
        ways += [("as_much", field, "is", question.cued("same")) for field in named]
        for cue, test in COMPARISONS.items() if question.cued("than") & earlier else ():
            cues = question.cued(cue) & earlier and question.cued(cue, "than") & earlier
            ways += [("than", field, test, cues) for field in named if field.number]
        if anchor.condition.test == "is":
            ways.append(("by_place", view.place, ">", question.cued("after") & earlier))
            ways.append(("by_place", view.place, "<", question.cued("before") & earlier))
        for kind, field, test, cues in (way for way in ways if way[3]):
            condition = Condition(field, test, anchor=anchor.condition)
            facts = {kind: 1, "anchor": anchor.promise}
            yield clause_of(links, condition, anchor.mask, cues, anchor.promise - 0.2, facts)


def _present(links: Links) -> Iterator[Clause]:
    """A column that is named with no value: whether it says yes, has any, or has none."""
    question = links.question
    for field in (field for field in links.view.fields if field.at is not None and field.hops < 2):
        mention = links.mentions[field]
        mask = mention.spelt & question.content or mention.mask
        strength = mention.strength(mask)
        if strength < 0.6 or not (ways := _yes_and_no(field, links.view.row_count)):
            continue
        facts: Features = {
            "present": strength,
            "present_share": mention.share,
            "present_words": mask.bit_count() / 2,
        }
        worth = (0.75 if field.yeses else 0.3) * strength + 0.1 * min(mask.bit_count(), 3)
        if _denies(question, mask, field.said):
            yield clause_of(links, ways[1], mask, 0, worth + 0.4, facts | {"absent": 1})
            ways = ways[::-1]
        elif field.yeses or mention.spelt:
            yield clause_of(links, ways[0], mask, 0, worth, facts)
        if denial := question.cued("not", "empty") & around(mask, NEAR):
            yield clause_of(links, ways[1], mask, denial, worth + 0.4, facts | {"absent": 1})


def _yes_and_no(field: Field, rows: int) -> tuple[Condition, Condition] | None:
    if field.yeses:
        yes = Condition(field, "is", field.yeses)
        return yes, Condition(field, "is", field.noes) if field.noes else yes._replace(negated=True)
    if field.via:
        return None
    if field.flavour == "amount" and field.column.least == 0:
        return Condition(field, ">", (0.0,)), Condition(field, "=", (0.0,))
    filled = Condition(field, "filled")
    return (filled, filled._replace(negated=True)) if field.column.filled < rows else None


def _between_columns(links: Links) -> Iterator[Clause]:
    question, mentions = links.question, links.mentions
    named = [f for f in links.view.own if f.number and not f.part_of and mentions[f].mask]
    pairs = [pair for pair in permutations(named[:8], 2) if pair[0].flavour == pair[1].flavour]
    for cue in ("over", "under"):
        for at in places(question.cued(cue)):
            if any(amount.mask & 0b111 << at for amount in question.amounts):
                continue
            earlier, later = (4 << at) - 1, -2 << at
            for one, other in pairs:
                strength = min(mentions[one].strength(earlier), mentions[other].strength(later))
                if strength > 0.4:
                    mask = mentions[one].mask & earlier | mentions[other].mask & later
                    condition = Condition(one, COMPARISONS[cue], other=other)
                    cues = 1 << at | question.cued("than")
                    yield clause_of(links, condition, mask, cues, strength, {"columns": strength})
