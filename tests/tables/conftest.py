from tests.retrieval.conftest import embedder, every_store, opened

__all__ = ["embedder", "every_store", "opened"]
