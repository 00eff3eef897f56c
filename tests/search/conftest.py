import pytest

from tests.support.organisations import NAMES, Organisation, shared_server
from tests.support.weaviate import GIVEN, scaled_stores


class Searcher:
    def __init__(self, organisation):
        self.organisation = organisation

    def search(self, query, mode="keyword", **fields):
        return self._post("/api/search", query=query, mode=mode, **fields)

    def ids(self, query, mode="keyword", **fields):
        return [found["documentId"] for found in self.search(query, mode, **fields)["results"]]

    def ask(self, query, **fields):
        return self._post("/api/chat", query=query, **fields)

    def _post(self, path, **body):
        with self.organisation.http() as http:
            reply = http.post(path, json=body)
        assert reply.status_code == 200, reply.text
        return reply.json()


@pytest.fixture(scope="session")
def new_organisation_on_weaviate(postgres, tmp_path_factory):
    with scaled_stores(postgres.new_database()) as stores:
        variables = {name.upper(): value for name, value in stores.items()}
        with shared_server(tmp_path_factory.mktemp("scaled"), **variables) as server:
            names = iter(NAMES)
            yield lambda: Organisation(server, next(names))


@pytest.fixture(
    scope="module", params=["embedded", *["weaviate"] * ("PONDER_WEAVIATE_URL" in GIVEN)]
)
def library_of(request):
    """Makes a new organisation with the documents of each collection, and a way to search it."""
    source = "new_organisation" if request.param == "embedded" else "new_organisation_on_weaviate"
    new_organisation = request.getfixturevalue(source)

    def make(**collections):
        organisation = new_organisation()
        for name, documents in collections.items():
            organisation.ingest(documents, name)
        return Searcher(organisation)

    return make
