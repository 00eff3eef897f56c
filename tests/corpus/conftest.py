import pytest

from tests.support import almanac, town


@pytest.fixture(scope="session")
def library(new_organisation):
    """The town in `default`, and the almanac with its profile. Tests leave both as they are."""
    organisation = new_organisation()
    organisation.ingest(town.DOCUMENTS)
    organisation.ingest(almanac.DOCUMENTS, "almanac")
    with organisation.http() as http:
        http.put("/api/collections/almanac/profile", content=almanac.PROFILE).raise_for_status()
    return organisation


@pytest.fixture
def http(library):
    with library.http() as client:
        yield client
