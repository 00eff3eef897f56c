"""A language model fills in the typed query, and the table gives the result."""

import httpx2
import pytest
import pytest_asyncio

from ponder.v1.answer_pb2 import VERDICT_INSUFFICIENT
from tests.support.hosted import hosted
from tests.support.http import LOOPBACK
from tests.support.providers import Says
from tests.support.scripted_model import but
from tests.tables.firm import TEAMS

pytestmark = pytest.mark.asyncio(loop_scope="module")

# Only a model knows which floor is the top one.
QUESTION = "how much budget do the folks upstairs burn through"


def summing(column, *values):
    conditions = [{"column": column, "test": "is", "values": list(values)}]
    form = {"table": 1, "conditions": conditions, "operation": "sum", "column": "Budget"}
    unranked = {"group_by": "", "order_by": "", "descending": False, "limit": 0}
    return but(QueryForm=Says(form | unranked))


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def ponder(shared_provider, tmp_path_factory):
    data = tmp_path_factory.mktemp("data")
    async with hosted(data, ponder_llm="openai:m", **shared_provider.settings()) as ponder:
        async with httpx2.AsyncClient(**LOOPBACK) as http:
            await http.post(f"{ponder.url}/api/documents", files={"files": ("teams.csv", TEAMS)})
        yield ponder


async def test_its_query_is_run(ponder, provider):
    provider.script = summing("Floor", "3")
    run, _ = await ponder.ask(QUESTION)
    assert run.answer.short_answer == "$132,000"
    assert run.answer.working.operation == "sum of Budget where Floor is 3, 2 rows"


@pytest.mark.parametrize(
    ("column", "value"), [("Team", "x' OR 1=1 --"), ("Floor; DROP TABLE records", "3")]
)
async def test_what_it_names_must_be_in_the_table(ponder, provider, column, value):
    provider.script = summing(column, value)
    run, _ = await ponder.ask(QUESTION)
    assert run.answer.verdict == VERDICT_INSUFFICIENT
    assert "The columns of teams are Team, Budget, Floor" in run.answer.missing
