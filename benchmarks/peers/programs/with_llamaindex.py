"""LlamaIndex, with the parts of its guides to reciprocal rank fusion and to reranking."""

from llama_index.core import Settings, StorageContext, VectorStoreIndex, load_index_from_storage
from llama_index.core.llms import MockLLM
from llama_index.core.postprocessor import SentenceTransformerRerank
from llama_index.core.retrievers import QueryFusionRetriever
from llama_index.core.schema import TextNode
from llama_index.embeddings.huggingface import HuggingFaceEmbedding
from llama_index.retrievers.bm25 import BM25Retriever
from serving import Passages, Setup, serve


class LlamaIndex:
    def __init__(self, setup: Setup) -> None:
        Settings.embed_model = HuggingFaceEmbedding(model_name=setup.embedder)
        Settings.llm = MockLLM()  # Fusion insists on one, and with a single query never calls it.
        self._setup = setup
        self._keywords_folder = f"{setup.folder}/keywords"
        self._reranker = SentenceTransformerRerank(setup.candidates, setup.reranker)

    def create(self) -> None:
        self._index = VectorStoreIndex([])

    def add(self, passages: Passages) -> None:
        unread = dict.fromkeys(
            ["excluded_embed_metadata_keys", "excluded_llm_metadata_keys"], ("document",)
        )
        self._index.insert_nodes(
            [
                TextNode(
                    id_=p["id"], text=p["text"], metadata={"document": p["document"]}, **unread
                )
                for p in passages
            ]
        )

    def finish(self) -> None:
        depth = self._setup.leg_depth
        self._fuse(BM25Retriever.from_defaults(self._index, similarity_top_k=depth))

    def save(self) -> None:
        self._index.storage_context.persist(self._setup.folder)
        self._keywords.persist(self._keywords_folder)

    def load(self) -> None:
        stored = StorageContext.from_defaults(persist_dir=self._setup.folder)
        self._index = load_index_from_storage(stored)
        self._fuse(BM25Retriever.from_persist_dir(self._keywords_folder))

    def search(self, query: str) -> list[str]:
        found = self._reranker.postprocess_nodes(self._retriever.retrieve(query), query_str=query)
        return [each.metadata["document"] for each in found]

    def _fuse(self, keywords: BM25Retriever) -> None:
        self._keywords = keywords
        self._retriever = QueryFusionRetriever(
            [self._index.as_retriever(similarity_top_k=self._setup.leg_depth), keywords],
            similarity_top_k=self._setup.candidates,
            num_queries=1,
            mode="reciprocal_rerank",
        )


if __name__ == "__main__":
    serve(LlamaIndex)
