"""Lists the conditions that a question's numbers and dates could put to a table."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from ponder_retrieval.querying.clauses import COMPARISONS, NEAR, Clause, Features, clause_of
from ponder_retrieval.querying.cues import EXTREMES, REVERSIBLE
from ponder_retrieval.querying.fields import Field
from ponder_retrieval.querying.links import Links
from ponder_retrieval.querying.periods import Period
from ponder_retrieval.querying.query import Condition, Test
from ponder_retrieval.querying.question import Amount, Question, around, first_of

_FLIPPED: dict[Test, Test] = {">": "<", "<": ">", ">=": "<=", "<=": ">="}
_TRAILING = ("or", "and", "onwards")  # As in `10 or more`.


def on_amounts(links: Links) -> Iterator[Clause]:
    question = links.question
    # The 38 of EMP-38 is no amount.
    amounts = [
        a
        for a in question.amounts
        if not any(m != a.mask == m & a.mask for m in links.wholly_valued)
    ]
    ranges = list(_ranges(question, [amount.mask for amount in amounts]))
    fields = (f for f in links.view.fields if f.number and f.flavour != "date" and not f.part_of)
    for field in fields:
        for amount in amounts:
            yield from _against(links, field, amount)
        for one, other, cues in ranges:
            low, high = (_in_units_of(field, amounts[at], amounts[other]) for at in (one, other))
            if low < high and low <= field.column.most and high >= field.column.least:
                condition = Condition(field, "between", (low, high))
                yield clause_of(
                    links, condition, amounts[one].mask | amounts[other].mask, cues, 1.2, {}
                )


def on_periods(links: Links) -> Iterator[Clause]:
    question = links.question
    spans = [(mask, period, _bound(question, mask), 0) for mask, period in question.periods]
    for one, other, cues in _ranges(question, [mask for mask, _ in question.periods]):
        (low, first), (high, last) = question.periods[one], question.periods[other]
        if (both := first.up_to(last)) is not None:
            spans.append((low | high, both, None, cues))
    dates = [f for f in links.view.fields if f.is_time and not f.part_of]
    for field in dates:
        for mask, period, bound, cues in spans:
            facts: Features = {"first_date": field is dates[0], "relative": period.is_relative}
            worth = 0.5 + 0.3 * mask.bit_count() + 0.1 * facts["first_date"]
            if field.flavour == "year":
                yield from _in_years(links, field, period, mask, worth, facts)
                continue
            inside = Condition(field, "in", (period,))
            yield clause_of(links, inside, mask, cues, worth, facts | {"bounded": bool(bound)})
            if bound:
                yield clause_of(links, inside._replace(test=bound[0]), mask, bound[1], worth, facts)


def _in_years(
    links: Links, field: Field, period: Period, mask: int, worth: float, facts: Features
) -> Iterator[Clause]:
    """A decade, or `last year`. A year in figures is an amount too."""
    is_plain = links.question.said(mask).replace(" ", "").isdigit()
    if (years := period.years) and not is_plain:
        condition = Condition(field, "between", tuple(map(float, years)))
        yield clause_of(links, condition, mask, 0, worth, facts)


def _in_units_of(field: Field, amount: Amount, marked: Amount) -> float:
    """A column of shares has 0.2 for 20%."""
    is_share = marked.sign == "%" and field.column.most <= 1 and not field.column.suffix
    return amount.value / 100 if is_share else amount.value


def _against(links: Links, field: Field, amount: Amount) -> Iterator[Clause]:
    question, column, flavour = links.question, field.column, field.flavour
    value = _in_units_of(field, amount, amount)
    inside = column.least <= value <= column.most
    named = links.mentions[field].strength(~amount.mask) > 0.5
    is_its_id = bool(amount.mask >> 1 & links.titled) and flavour == "id" and field.at == 0
    if not (named or is_its_id or (inside and (flavour != "mixed" or amount.is_ordinal))):
        return
    if amount.sign == "%" and field.sign != "%" and column.most > 100:
        return
    is_year = 1500 <= value <= 2100 and question.said(amount.mask).isdigit()
    facts: Features = {
        "inside": inside,
        "spelt": amount.is_spelt,
        "fits": is_year == (flavour == "year"),
        "in_date": any(mask & amount.mask and mask != amount.mask for mask, _ in question.periods),
        "by_ranking": bool(around(amount.mask, 1) & question.cued(*EXTREMES)),
        "opens": amount.mask & 1,
        f"ordinal {flavour}": amount.is_ordinal,
        f"sign {amount.sign} {field.sign}": bool(amount.sign),
    }
    worth = 0.15 + 0.3 * facts["fits"] * (1 + is_year) - 0.2 * (not inside)
    worth += 0.25 * (flavour == "rank" and amount.is_ordinal) + 0.2 * (
        amount.sign == field.sign != ""
    )
    worth -= 0.2 * (amount.is_spelt + facts["in_date"])

    def clause(test: Test, cues: int, bonus: float, more: Features) -> Clause:
        return clause_of(
            links, Condition(field, test, (value,)), amount.mask, cues, worth + bonus, facts | more
        )

    bound = _bound(question, amount.mask)
    if bound and not field.is_key:
        test, cues = bound
        yield clause(test, cues, 0, {})
        if REVERSIBLE.intersection(question.said(cues).split()) and flavour != "amount":
            yield clause(_FLIPPED[test], cues, -0.1, {f"flipped {flavour}": 1})
    if (
        (top := question.cued("high") & amount.mask >> 1)
        and flavour in ("rank", "id")
        and not field.is_key
    ):
        yield clause("<=", top, 0.2, {"top": 1})
    else:
        yield clause(
            "=",
            0,
            0.4 * is_its_id - 0.3 * bool(bound),
            {"bounded": bool(bound), "id_of": is_its_id},
        )


def _bound(question: Question, mask: int) -> tuple[Test, int] | None:
    """The comparison that stands just before some words, or just after."""
    start, words = first_of(mask), question.words
    for cue in ("from", "to"):
        after = question.cued(cue) & 0b1111 << mask.bit_length()
        if after and words[first_of(after)] in _TRAILING:
            return COMPARISONS[cue], after
    for at in range(start - 1, max(-1, start - 1 - NEAR), -1):
        if any(amount.mask >> at & 1 for amount in question.amounts):
            break
        for cue, test in COMPARISONS.items():
            trails = cue in ("from", "to") and words[at - 1] in _TRAILING
            if question.cued(cue) >> at & 1 and not trails:
                return test, question.cued(cue, "than") & (1 << start) - (1 << max(0, at - 2))
    return None


def _ranges(question: Question, masks: Sequence[int]) -> Iterator[tuple[int, int, int]]:
    """The places among `masks` of two that are a range's ends, and its cues."""
    for (one, low), (other, high) in combinations(enumerate(masks), 2):
        between = question.words[low.bit_length() : first_of(high)]
        opening = question.cued("between") & (low >> 1 | low >> 2)
        joining = ("to", "through", "until", *["and"] * bool(opening))
        if not low & high and len(between) <= 2 and (not between or between[-1] in joining):
            yield one, other, opening
