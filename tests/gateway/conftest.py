import pytest

from tests.support.town import DOCUMENTS, QUESTION


@pytest.fixture(scope="session")
def town(new_organisation):
    """An organisation that holds the town's documents. Tests leave its library as it is."""
    organisation = new_organisation()
    organisation.ingest(DOCUMENTS)
    return organisation


@pytest.fixture
def http(town):
    with town.http() as client:
        yield client


@pytest.fixture
def empty(organisation):
    """A client of an organisation that has nothing yet."""
    with organisation.http() as client:
        yield client


@pytest.fixture(scope="session")
def run(town):
    with town.http() as client:
        return client.post("/api/chat", json={"query": QUESTION}).raise_for_status().json()
