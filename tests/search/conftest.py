import pytest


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
def library_of(new_organisation):
    """Makes a new organisation with the documents of each collection, and a way to search it."""

    def make(**collections):
        organisation = new_organisation()
        for name, documents in collections.items():
            organisation.ingest(documents, name)
        return Searcher(organisation)

    return make
