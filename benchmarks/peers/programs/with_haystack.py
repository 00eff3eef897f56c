"""Haystack, with the components of its tutorial on hybrid retrieval."""

from typing import Any

from haystack import Document, Pipeline
from haystack.components.joiners import DocumentJoiner
from haystack.components.retrievers import InMemoryBM25Retriever, InMemoryEmbeddingRetriever
from haystack.components.writers import DocumentWriter
from haystack.document_stores.in_memory import InMemoryDocumentStore
from haystack_integrations.components.embedders.sentence_transformers import (
    SentenceTransformersDocumentEmbedder,
    SentenceTransformersTextEmbedder,
)
from haystack_integrations.components.rankers.sentence_transformers import (
    SentenceTransformersSimilarityRanker,
)
from serving import Passages, Setup, serve


class Haystack:
    def __init__(self, setup: Setup, **model_options: Any) -> None:
        self._setup = setup
        self._embedder = {"model": setup.embedder, "progress_bar": False, **model_options}
        self._reranker = {"model": setup.reranker, "top_k": setup.candidates, **model_options}
        self._file = f"{setup.folder}/store.json"

    def create(self) -> None:
        self._store = InMemoryDocumentStore()
        embedder = SentenceTransformersDocumentEmbedder(**self._embedder)
        self._indexing = _pipeline(
            {"embed": embedder, "write": DocumentWriter(self._store)}, [("embed", "write")]
        )
        self._prepare_to_search()

    def add(self, passages: Passages) -> None:
        documents = [
            Document(id=each["id"], content=each["text"], meta={"document": each["document"]})
            for each in passages
        ]
        self._indexing.run({"embed": {"documents": documents}})

    def finish(self) -> None:
        pass

    def save(self) -> None:
        self._store.save_to_disk(self._file)

    def load(self) -> None:
        self._store = InMemoryDocumentStore.load_from_disk(self._file)
        self._prepare_to_search()

    def search(self, query: str) -> list[str]:
        asked = {"embed": {"text": query}, "keywords": {"query": query}, "rerank": {"query": query}}
        return [each.meta["document"] for each in self._searching.run(asked)["rerank"]["documents"]]

    def _prepare_to_search(self) -> None:
        setup = self._setup
        components = {
            "embed": SentenceTransformersTextEmbedder(**self._embedder),
            "vectors": InMemoryEmbeddingRetriever(self._store, top_k=setup.leg_depth),
            "keywords": InMemoryBM25Retriever(self._store, top_k=setup.leg_depth),
            "fuse": DocumentJoiner("reciprocal_rank_fusion", top_k=setup.candidates),
            "rerank": SentenceTransformersSimilarityRanker(**self._reranker),
        }
        links = [("embed", "vectors"), ("vectors", "fuse"), ("keywords", "fuse")]
        self._searching = _pipeline(components, [*links, ("fuse", "rerank")])


def _pipeline(components: dict[str, Any], links: list[tuple[str, str]]) -> Pipeline:
    pipeline = Pipeline()
    for name, component in components.items():
        pipeline.add_component(name, component)
    for sender, receiver in links:
        pipeline.connect(sender, receiver)
    pipeline.warm_up()
    return pipeline


if __name__ == "__main__":
    serve(Haystack)
