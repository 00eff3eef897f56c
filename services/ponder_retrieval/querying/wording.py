"""Says a query in words, so that a person can check that it is what they asked."""

from ponder.text.numerals import with_ending
from ponder_retrieval.querying.engine import side_name
from ponder_retrieval.querying.fields import Field
from ponder_retrieval.querying.figures import figure_of
from ponder_retrieval.querying.periods import Period
from ponder_retrieval.querying.query import Condition, Query

_OPERATIONS = {
    "show": "{}",
    "count": "count of rows",
    "distinct": "count of different {}",
    "sum": "sum of {}",
    "mean": "mean of {}",
    "least": "lowest {}",
    "most": "highest {}",
    "spread": "highest less lowest {}",
}
_BY_SIZE = {"<": "under", "<=": "at most", ">": "over", ">=": "at least"}
_IN_TIME = {"<": "before", "<=": "no later than", ">": "after", ">=": "no earlier than", "in": "in"}
_LISTED = 4


def operation_of(query: Query) -> str:
    """As in `sum of Amount where Region is West`."""
    said = measure_of(query)
    where = " and ".join(map(_condition, query.conditions))
    if query.sides:
        one, other = map(side_name, query.sides)
        said = f"difference in {said} between {query.sides[0].field.name} {one} and {other}"
    elif query.group and query.limit:
        said = f"{query.group.name} with the {_extreme(query, None)} {said}"
    elif query.group:
        said = f"{said} for each {query.group.name}"
    elif query.order and query.limit is None:
        said = f"{said} by {query.order.name}, {_extreme(query, query.order)} first"
    elif query.order is query.view.place:
        said = f"{said} in the {_extreme(query, query.order)} row{'s' * (query.limit != 1)}"
    elif query.order:
        extreme = f"{_extreme(query, query.order)} {query.order.name}"
        said = extreme if query.order is query.value else f"{said} with the {extreme}"
    elif query.step:
        return f"{said} in the row {'after' if query.step > 0 else 'before'} that where {where}"
    return f"{said} where {where}" if where else said


def measure_of(query: Query) -> str:
    return _OPERATIONS[query.operation].format(query.value and query.value.name)


def _extreme(query: Query, order: Field | None) -> str:
    words = ("lowest", "highest")
    if order is query.view.place:
        words = ("first", "last")
    elif order and order.is_time:
        words = ("earliest", "latest")
    if query.skip:
        return f"{with_ending(query.skip + 1)} {words[query.descending]}"
    return f"{query.limit} " * (query.limit not in (None, 1)) + words[query.descending]


def _condition(condition: Condition) -> str:
    field, test, verb = condition.field, condition.test, "is not" if condition.negated else "is"
    in_time = field.is_time or field.text == "rowid"
    relation = (_IN_TIME if in_time else _BY_SIZE).get(test, "")
    if test == "filled":
        return f"{field.name} {'is' if condition.negated else 'is not'} empty"
    if condition.anchor:
        return (
            f"{field.name} is {relation or 'the same as'} that where {_condition(condition.anchor)}"
        )
    values = (
        [condition.other.name]
        if condition.other
        else [
            str(each) if isinstance(each, str | Period) else figure_of(each, field, "show")
            for each in condition.values
        ]
    )
    if test == "between":
        return f"{field.name} {verb} from {values[0]} to {values[1]}"
    more = [f"{len(values) - _LISTED + 1} others"] if values[_LISTED:] else []
    listed = " or ".join([*values[: _LISTED - len(more)], *more])
    return " ".join(filter(None, [field.name, verb, relation, listed]))
