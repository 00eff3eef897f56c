import pytest

from tests.support.retrieval import WatchedEmbedder, open_retrieval
from tests.support.weaviate import GIVEN, scaled_stores


@pytest.fixture
async def embedder(models):
    return WatchedEmbedder(await models.embedder())


@pytest.fixture
def opened(tmp_path, models, embedder):
    return lambda chosen=embedder: open_retrieval(tmp_path, models, chosen)


@pytest.fixture(params=["sqlite", "postgresql", *["weaviate"] * bool(GIVEN)])
def every_store(request, tmp_path, models, embedder):
    """Opens the retrieval service, on each of the combinations of stores in turn."""

    def opening(**settings):
        return lambda: open_retrieval(tmp_path, models, embedder, **settings)

    if request.param == "sqlite":
        yield opening()
    elif request.param == "postgresql":
        yield opening(ponder_database_url=request.getfixturevalue("database_url"))
    else:
        with scaled_stores(request.getfixturevalue("database_url")) as settings:
            yield opening(**settings)
