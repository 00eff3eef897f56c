"""How a query and its result are said, whoever made the query."""

import pytest

from ponder.errors import InvalidInput
from ponder_retrieval.querying.engine import result_of
from ponder_retrieval.querying.language_model import QueryForm, _query_of
from ponder_retrieval.querying.sources import source_of
from ponder_retrieval.querying.views import View
from ponder_retrieval.querying.wording import operation_of
from ponder_retrieval.tables.building import tables_of
from ponder_retrieval.tables.sheet import Sheet
from tests.support.packages import read_one

LEDGER = b"Entry,Day,Amount\nSale,2024-01-03,$0.30\nFee,2024-01-04,-$0.10\nTax,2024-01-05,-$0.20\n"


def query(operation, column, **more):
    document = read_one("ledger.csv", LEDGER)
    [kept] = tables_of(document)
    unranked = {"group_by": "", "order_by": "", "descending": False, "limit": 0}
    form = QueryForm(table=1, conditions=[], operation=operation, column=column, **unranked | more)
    return _query_of(form, View(source_of(document, Sheet(*kept))))


@pytest.mark.parametrize("operation", ["sum", "mean"])
def test_amounts_that_balance_come_to_zero_with_no_sign(operation):
    assert result_of(query(operation, "Amount")).answers == ["$0.00"]


@pytest.mark.parametrize(
    ("order", "descending", "said"),
    [
        ("Amount", True, "Entry by Amount, highest first"),
        ("Day", False, "Entry by Day, earliest first"),
    ],
)
def test_an_order_needs_no_limit(order, descending, said):
    assert operation_of(query("show", "Entry", order_by=order, descending=descending)) == said


@pytest.mark.parametrize(("skip", "nth"), [(1, "2nd"), (11, "12th"), (20, "21st"), (22, "23rd")])
def test_a_place_is_an_ordinal(skip, nth):
    ranked = query("show", "Entry", order_by="Amount", limit=1)._replace(skip=skip)
    assert operation_of(ranked) == f"Entry with the {nth} lowest Amount"


def test_dates_have_no_sum():
    with pytest.raises(InvalidInput, match="column of numbers called “Day”"):
        result_of(query("sum", "Day"))
