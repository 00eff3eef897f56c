"""Keeps the catalogue and the index in step.

Passages are indexed under a new version first, and then the catalogue switches to it in one
transaction. A hit that the catalogue lacks is dropped, so a write that was cut off is never seen.
"""

import asyncio
import hashlib
from collections.abc import Awaitable, Sequence

from ponder.errors import FailedPrecondition, NotFound
from ponder.models.embedder import Embedder
from ponder.models.queue import Priority
from ponder.questions import ALL_COLLECTIONS, DEFAULT_COLLECTION
from ponder.text import stems, with_heading
from ponder.v1 import retrieval_pb2 as pb
from ponder.v1.documents_pb2 import Document, Passage
from ponder.v1.search_pb2 import Filter, Usage
from ponder_retrieval.catalogue import Catalogue, Edition
from ponder_retrieval.chunking import Chunker
from ponder_retrieval.filters import tags_of
from ponder_retrieval.index import Entry, Index
from ponder_retrieval.passages import passages_of
from ponder_retrieval.subjects import subjects_of

_EMBEDDING_BATCH = 256


class Library:
    def __init__(self, catalogue: Catalogue, index: Index, embedder: Embedder) -> None:
        self.catalogue = catalogue
        self.index = index
        self.embedder = embedder
        self._chunker = Chunker(embedder.count_tokens, embedder.max_tokens)
        self._writing = asyncio.Lock()

    async def repair(self) -> None:
        """Make the index hold what the catalogue does, whatever happened to either."""
        recorded = await self.catalogue.claim_embedder(self.embedder.name)
        if recorded != self.embedder.name:
            hosted = recorded.startswith(("openai:", "gemini:"))
            setting = recorded if hosted else f"local:{recorded}"
            raise FailedPrecondition(
                f"The library was indexed with {recorded}, and PONDER_EMBEDDER names "
                f"{self.embedder.name}. Set it to {setting}, or use another PONDER_DATA."
            )
        for organisation in await self.catalogue.organisations():
            current = await self.catalogue.passage_ids(organisation)
            indexed = await self.index.passage_ids(organisation)
            await self.index.remove(organisation, list(indexed - current.keys()))
            lost = list(current.keys() - indexed)
            for at in range(0, len(lost), _EMBEDDING_BATCH):
                found = await self.catalogue.passages(organisation, lost[at:][:_EMBEDDING_BATCH])
                openings = {passage_id for passage_id in found if current[passage_id]}
                await self.index.add(organisation, await self._entries([*found.values()], openings))

    async def put(
        self, organisation: str, collection: str, documents: Sequence[Document]
    ) -> list[pb.IngestOutcome]:
        """Searchable and durable when it returns. The documents' ids must differ."""
        known = await self.catalogue.versions(organisation, collection, [d.id for d in documents])
        editions: list[Edition] = []
        outcomes = []
        for document in documents:
            document.collection = collection
            version = _digest(document.SerializeToString(deterministic=True))
            held, passages = known.get(document.id, ("", 0))
            status = pb.INGEST_STATUS_UNCHANGED
            if held != version:
                editions.append(await asyncio.to_thread(self._edition, document, version))
                passages = document.passage_count
                status = pb.INGEST_STATUS_REPLACED if held else pb.INGEST_STATUS_ADDED
            source = document.source or None
            outcomes.append(
                pb.IngestOutcome(id=document.id, status=status, passages=passages, source=source)
            )
        entries = await self._entries(
            [passage for edition in editions for passage in edition.passages],
            {edition.passages[0].id for edition in editions},
        )

        async def switch() -> list[str]:
            await self.index.add(organisation, entries)
            return await self.catalogue.put(organisation, editions)

        await asyncio.shield(self._write(organisation, switch()))
        return outcomes

    async def delete(self, organisation: str, collection: str, document_id: str) -> None:
        removal = self.catalogue.delete(organisation, collection, document_id)
        if not await asyncio.shield(self._write(organisation, removal)):
            raise no_document(collection, document_id)

    async def collections_for(self, organisation: str, conditions: Filter) -> list[str]:
        """The collections that a filter names. Raises if one is unknown, or nothing is indexed."""
        known = await self.catalogue.collections(organisation)
        if not any(collection.document_count for collection in known):
            raise FailedPrecondition(
                "The library is empty. Add documents with `ponder ingest PATH` or "
                "POST /api/documents."
            )
        names = [collection.name for collection in known]
        wanted = list(dict.fromkeys(conditions.collections.values))
        if not conditions.HasField("collections"):
            wanted = [DEFAULT_COLLECTION]
        for name in wanted:
            if name not in (*names, ALL_COLLECTIONS):
                raise NotFound(
                    f"There is no collection named '{name}'. Choose from {', '.join(names[:20])}, "
                    "or '*' for all.",
                    field="collections",
                )
        return names if ALL_COLLECTIONS in wanted else wanted

    async def _write(self, organisation: str, change: Awaitable[list[str]]) -> list[str]:
        async with self._writing:
            displaced = await change
            await self.index.remove(organisation, displaced)
            return displaced

    def _edition(self, document: Document, version: str) -> Edition:
        passages = passages_of(document, version, self._chunker)
        document.passage_count = len(passages)
        document.updated_at.GetCurrentTime()
        return Edition(document, version, passages)

    async def _entries(self, passages: Sequence[Passage], openings: set[str]) -> list[Entry]:
        entries = []
        for at in range(0, len(passages), _EMBEDDING_BATCH):
            batch = passages[at : at + _EMBEDDING_BATCH]
            texts = [with_heading(passage) for passage in batch]
            vectors = await self.embedder.embed(texts, Usage(), Priority.INGESTION)
            entries += [
                Entry(p.id, stems(text), list(subjects_of(p)), p.id in openings, tags_of(p), vector)
                for p, text, vector in zip(batch, texts, vectors, strict=True)
            ]
        return entries


def no_document(collection: str, document_id: str) -> NotFound:
    return NotFound(f"Collection '{collection}' has no document with the id {document_id!r}.")


def _digest(content: bytes) -> str:
    return hashlib.blake2b(content, digest_size=12).hexdigest()
