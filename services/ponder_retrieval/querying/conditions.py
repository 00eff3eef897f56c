"""Lists the tests that a question's words could put to a table's rows, and their combinations."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from ponder_retrieval.querying.cues import REVERSIBLE
from ponder_retrieval.querying.fields import Field
from ponder_retrieval.querying.links import Links, sureness
from ponder_retrieval.querying.periods import Period
from ponder_retrieval.querying.query import Condition, Test
from ponder_retrieval.querying.question import Amount, Question, first_of, gap_between, places

_TESTS: dict[str, Test] = {"from": ">=", "to": "<=", "over": ">", "under": "<"}
_FLIPPED: dict[Test, Test] = {">": "<", "<": ">", ">=": "<=", "<=": ">="}
_MOST_CLAUSES, _MOST_FILTERS, _MOST_TOGETHER = 16, 12, 4
_NEAR = 4


class Clause(NamedTuple):
    """A condition, with the words that it is read from."""

    condition: Condition
    mask: int
    cues: int
    promise: float  # A rough worth, by which the unlikeliest are never ranked.
    features: dict[str, float]


Filter = tuple[Clause, ...]


def clauses_of(links: Links) -> list[Clause]:
    equal = [*_named(links), *_amounts(links), *_periods(links)]
    equal.sort(key=lambda clause: -clause.promise)
    plain = [c for c in equal[:_MOST_CLAUSES] if c.condition.test in ("is", "=", "in")]
    derived = [*_negated(links, plain), *_any_of(plain), *_relative(links, plain)]
    found = [*equal, *derived, *_present(links), *_between_columns(links)]
    return sorted(found, key=lambda clause: -clause.promise)[: 2 * _MOST_CLAUSES]


def filters_of(clauses: Sequence[Clause]) -> list[Filter]:
    """The likeliest sets that use no word twice, and the empty one."""
    found: list[Filter] = [(clause,) for clause in clauses]
    level = found
    for _ in range(_MOST_TOGETHER - 1):
        level = [
            (*chosen, clause)
            for chosen in sorted(level, key=_promise_of)[: 3 * _MOST_FILTERS]
            for clause in clauses[clauses.index(chosen[-1]) + 1 :]
            if all(_go_together(clause, other) for other in chosen)
        ]
        found += level
    alone = [(clause,) for clause in clauses[:4]]
    best = sorted(found, key=_promise_of)[: 3 * _MOST_FILTERS]
    return [(), *alone, *(each for each in best if each not in alone)]


def _promise_of(chosen: Filter) -> float:
    return -sum(clause.promise - 0.3 for clause in chosen)


def _go_together(one: Clause, other: Clause) -> bool:
    first, second = one.condition, other.condition
    ranges = {first.test[0], second.test[0]} == {"<", ">"} or first.negated or second.negated
    parted = first.test == second.test == "in" or "part" in (*one.features, *other.features)
    clash = first.field is second.field and not (ranges or parted)
    return not clash and not (one.mask | one.cues) & (other.mask | other.cues)


def _clause(
    links: Links, condition: Condition, mask: int, cues: int, worth: float, **features: float
) -> Clause:
    """With how near, and how surely, the question names its column."""
    field, question = condition.field, links.question
    mention = links.mentions[field]
    free = mention.mask & ~mask
    near = sum(1 << at for at in places(free) if gap_between(1 << at, mask | cues) <= 2)
    named, beside = mention.strength(free), mention.strength(near)
    features |= {"named": named, "beside": beside, "name_share": mention.share * bool(free)}
    features |= {"touching": mention.strength((mask << 1 | mask >> 1) & ~mask), "hops": field.hops}
    features |= {f"{condition.test} {field.flavour}": 1, "label": field.is_label}
    features["in_title"] = mask & links.titled == mask
    features["own_name"] = mention.spelt & mask == mask
    features["only_cue"] = not mask & question.content
    if field.via:
        features["via_named"] = links.mentions[field.via].strength(~mask)
    promise = worth + 0.25 * named + 0.35 * beside + 0.3 * bool(cues) - 0.1 * field.hops
    promise -= 0.4 * features["only_cue"] + 0.2 * features["in_title"]
    return Clause(condition, mask, cues, promise, features)


def _named(links: Links) -> Iterator[Clause]:
    for field, found in links.values.items():
        for named in found:
            length = (named.mask & links.question.content).bit_count()
            said = links.question.said(named.mask)
            yield _clause(
                links,
                Condition(field, "is", named.texts),
                named.mask,
                0,
                sureness(named) * (0.5 + 0.5 * max(length, 1)) - 0.2 * said.isdigit(),
                **{named.how: 1, "share": named.share, "loose": named.loose},
                several=len(named.texts) > 1,
                digits=said.isdigit(),
                long_cells=field.column.width > 40,
                columned=max(links.columned[at] for at in places(named.mask)),
            )


def _bound(question: Question, mask: int) -> tuple[Test, int] | None:
    """The comparison that stands just before some words, or just after."""
    start, end = first_of(mask), mask.bit_length()
    for cue in ("from", "to"):
        after = question.cued(cue) & 0b1111 << end
        if after and question.words[first_of(after)] in ("or", "and", "onwards"):
            return _TESTS[cue], after
    for at in range(start - 1, max(-1, start - 1 - _NEAR), -1):
        if any(amount.mask >> at & 1 for amount in question.amounts):
            break
        for cue, test in _TESTS.items():
            if question.cued(cue) >> at & 1 and question.words[at - 1] not in ("or", "and") * (
                cue in ("from", "to")
            ):
                return test, question.cued(cue, "than") & (1 << start) - (1 << max(0, at - 2))
    return None


def _ranges(question: Question, masks: Sequence[int]) -> Iterator[tuple[int, int, int]]:
    """The places among `masks` of two that are a range's ends, and its cues."""
    for (one, low), (other, high) in combinations(enumerate(masks), 2):
        between = question.words[low.bit_length() : first_of(high)]
        opening = question.cued("between") & low >> 1 | question.cued("between") & low >> 2
        joined = between[-1:] in (["to"], ["through"], ["until"]) or (
            between[-1:] == ["and"] and opening
        )
        if not low & high and len(between) <= 2 and (joined or not between):
            yield one, other, opening


def _amounts(links: Links) -> Iterator[Clause]:
    question = links.question
    fields = [f for f in links.view.fields if f.number and f.flavour != "date" and not f.part_of]
    for field in fields:
        for amount in question.amounts:
            yield from _against(links, field, amount)
        for one, other, cues in _ranges(question, [each.mask for each in question.amounts]):
            low, high = question.amounts[one], question.amounts[other]
            if (
                low.value < high.value
                and low.value <= field.column.most
                and high.value >= field.column.least
            ):
                condition = Condition(field, "between", (low.value, high.value))
                yield _clause(links, condition, low.mask | high.mask, cues, 1.2)


def _against(links: Links, field: Field, amount: Amount) -> Iterator[Clause]:
    question, column = links.question, field.column
    inside = column.least <= amount.value <= column.most
    named = links.mentions[field].strength(~amount.mask) > 0.5
    if not (inside or named) or (field.flavour == "mixed" and not named and not amount.is_ordinal):
        return
    is_year = 1500 <= amount.value <= 2100 and question.said(amount.mask).isdigit()
    fits = is_year == (field.flavour == "year")
    dated = any(mask & amount.mask and mask != amount.mask for mask, _ in question.periods)
    worth = 0.45 + 0.3 * (fits and is_year) - 0.3 * (not fits) - 0.2 * amount.is_spelt - 0.2 * dated
    worth += 0.25 * (field.flavour == "rank" and amount.is_ordinal) - 0.2 * (not inside)
    facts = {"inside": inside, "spelt": amount.is_spelt, "fits": fits, "in_date": dated}
    facts[f"ordinal {field.flavour}"] = amount.is_ordinal

    def clause(test: Test, cues: int, bonus: float, **more: float) -> Clause:
        condition = Condition(field, test, (amount.value,))
        return _clause(links, condition, amount.mask, cues, worth + bonus, **facts, **more)

    if bound := _bound(question, amount.mask):
        test, cues = bound
        yield clause(test, cues, 0)
        if REVERSIBLE.intersection(question.said(cues).split()) and field.flavour != "amount":
            yield clause(_FLIPPED[test], cues, -0.1, **{f"flipped {field.flavour}": 1})
    if (top := question.cued("high") & amount.mask >> 1) and field.flavour in ("rank", "id"):
        yield clause("<=", top, 0.2, top=1)
    elif field.flavour != "mixed" or named or amount.is_ordinal:
        titled = amount.mask >> 1 & links.titled and field.flavour == "id" and field.at == 0
        yield clause(
            "=", 0, 0.4 * bool(titled) - 0.3 * bool(bound), bounded=bool(bound), id_of=bool(titled)
        )


def _periods(links: Links) -> Iterator[Clause]:
    question, spans = links.question, list(links.question.periods)
    ranged = len(spans)
    for one, other, _ in _ranges(question, [mask for mask, _ in question.periods]):
        (low, first), (high, last) = spans[one], spans[other]
        if first.has_year == last.has_year and first.start < last.start:
            spans.append((low | high, Period(first.start, last.end)))
    dates = [field for field in links.view.fields if field.flavour in ("date", "year")]
    for field in (each for each in dates if not each.part_of):
        for at, (mask, period) in enumerate(spans):
            bound = _bound(question, mask) if at < ranged else None
            cues = question.cued("between") & mask >> 1 if at >= ranged else 0
            facts = {"first_date": field is dates[0], "relative": period.is_relative}
            worth = 0.5 + 0.3 * mask.bit_count() + 0.1 * facts["first_date"]
            if field.flavour == "date":
                yield _clause(
                    links,
                    Condition(field, "in", (period,)),
                    mask,
                    cues,
                    worth,
                    bounded=bool(bound),
                    **facts,
                )
                if bound:
                    yield _clause(
                        links, Condition(field, bound[0], (period,)), mask, bound[1], worth, **facts
                    )
            elif (years := period.years) and not question.said(mask).isdigit() and at < ranged:
                condition = Condition(field, "between", tuple(map(float, years)))
                yield _clause(links, condition, mask, 0, worth, **facts)


def _negated(links: Links, plain: Sequence[Clause]) -> Iterator[Clause]:
    for clause in plain:
        start = first_of(clause.mask)
        if cues := links.question.cued("not") & (1 << start) - (1 << max(0, start - _NEAR - 1)):
            features = clause.features | {
                "negated": 1,
                "negation_gap": gap_between(cues, clause.mask) / _NEAR,
            }
            condition = clause.condition._replace(negated=True)
            yield Clause(condition, clause.mask, cues, clause.promise + 0.2, features)


def alternatives(clauses: Sequence[Clause]) -> Iterator[list[Clause]]:
    """Those that name different values of one column, in the question's order."""
    plain = [
        c
        for c in clauses
        if c.condition.test in ("is", "=", "in") and not c.cues and "any_of" not in c.features
    ]
    for field in dict.fromkeys(clause.condition.field for clause in plain):
        own: list[Clause] = []
        for clause in (each for each in plain if each.condition.field is field):
            if all(
                not clause.mask & o.mask
                and clause.condition.values != o.condition.values
                and clause.condition.test == o.condition.test
                for o in own
            ):
                own.append(clause)
        for length in {2, len(own)} if own[1:] else ():
            yield sorted(own[:length], key=lambda clause: clause.mask)


def _any_of(plain: Sequence[Clause]) -> Iterator[Clause]:
    for own in alternatives(plain):
        if (first := own[0].condition).test != "in":
            values = tuple(
                dict.fromkeys(value for clause in own for value in clause.condition.values)
            )
            weakest = min(own, key=lambda clause: clause.promise)
            mask, promise = sum(c.mask for c in own), sum(c.promise - 0.1 for c in own)
            yield Clause(
                first._replace(values=values), mask, 0, promise, weakest.features | {"any_of": 1}
            )  # type: ignore[arg-type]


def _relative(links: Links, plain: Sequence[Clause]) -> Iterator[Clause]:
    """More than that row has, the same as it has, or after it."""
    question, view = links.question, links.view
    for anchor in plain[:3]:
        earlier = (1 << first_of(anchor.mask)) - 1
        spoken_of = [
            f
            for f in view.own
            if f is not anchor.condition.field and links.mentions[f].strength(~anchor.mask) > 0.5
        ]
        ways: list[tuple[Field, Test, int]] = []
        if cues := question.cued("same"):
            ways += [(field, "is", cues) for field in spoken_of]
        for cue, test in _TESTS.items():
            if (cues := question.cued(cue) & earlier) and question.cued("than") & earlier:
                ways += [(f, test, cues | question.cued("than")) for f in spoken_of if f.number]
        for cue, order in (("after", ">"), ("before", "<")):
            if (cues := question.cued(cue) & earlier) and anchor.condition.test == "is":
                ways.append((view.place, _TESTS["over" if order == ">" else "under"], cues))
        for field, test, cues in ways:
            condition = Condition(field, test, anchor=anchor.condition)
            kind = "by_place" if field is view.place else "as_much" if test == "is" else "than"
            own = _clause(links, condition, anchor.mask, cues, anchor.promise - 0.2, **{kind: 1})
            yield own._replace(features=own.features | {"anchor": anchor.promise})


def _present(links: Links) -> Iterator[Clause]:
    """A column that is named with no value: whether it says yes, has any, or has none."""
    question = links.question
    denial = question.cued("not", "empty")
    for field in links.view.own:
        mention, column = links.mentions[field], field.column
        mask = mention.spelt or mention.mask
        strength = mention.strength(mask)
        if strength < 0.5 or field.at is None:
            continue
        ways = []
        if field.yeses:
            ways.append(Condition(field, "is", tuple(field.yeses)))
        elif field.flavour == "amount" and column.least == 0:
            ways.append(Condition(field, ">", (0.0,)))
        elif column.filled < links.view.row_count:
            ways.append(Condition(field, "filled"))
        for condition in ways:
            worth, facts = (
                0.55 * strength + 0.3 * bool(field.yeses),
                {"present": strength, "present_share": mention.share},
            )
            yield _clause(links, condition, mask, 0, worth, **facts)
            if denial and gap_between(denial, mask) <= _NEAR:
                negated = (
                    Condition(field, "=", (0.0,))
                    if condition.test == ">"
                    else condition._replace(negated=True)
                )
                yield _clause(links, negated, mask, denial, worth + 0.2, absent=1, **facts)


def _between_columns(links: Links) -> Iterator[Clause]:
    question = links.question
    spoken_of = [f for f in links.view.own if f.number and not f.part_of and links.mentions[f].mask]
    for cue, test in list(_TESTS.items())[2:]:
        for at in places(question.cued(cue)):
            later = -1 << at + 1
            if any(each.mask & 0b111 << at for each in question.amounts):
                continue
            for one in spoken_of:
                for other in spoken_of:
                    first, second = links.mentions[one], links.mentions[other]
                    strength = min(first.strength(~(later << 1)), second.strength(later))
                    if one is not other and one.flavour == other.flavour and strength > 0.4:
                        mask = first.mask & ~(later << 1) | second.mask & later
                        condition, cues = (
                            Condition(one, test, other=other),
                            1 << at | question.cued("than"),
                        )
                        yield _clause(links, condition, mask, cues, strength, columns=strength)
