"""Weaviate as the home of one library's index."""

from dataclasses import dataclass

from ponder_retrieval.catalogue import IndexRecord
from ponder_retrieval.index import Index
from ponder_retrieval.index.weaviate import schema
from ponder_retrieval.index.weaviate.connection import Weaviate
from ponder_retrieval.index.weaviate.index import WeaviateIndex
from ponder_retrieval.index.weaviate.schema import Names


@dataclass(frozen=True)
class Collections:
    server: Weaviate
    library: str

    def identity(self) -> str:
        return "weaviate"  # Not its address, which may differ from one replica to the next.

    async def open(self, record: IndexRecord) -> Index:
        await schema.held_for(self.server, self.library)
        index = WeaviateIndex(self.server, Names(self.library, record.generation))
        await index.check()
        return index

    async def discard_others(self, in_use: IndexRecord) -> None:
        await schema.discard_others(self.server, Names(self.library, in_use.generation))
