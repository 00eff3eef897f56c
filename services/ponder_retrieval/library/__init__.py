"""Keeps the catalogue and the index in step.

Passages are indexed under a new version first, and then the catalogue switches to it in one
transaction. A hit that the catalogue lacks is dropped, so a write that was cut off is never seen.
"""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import suppress

from ponder.conventions.questions import ALL_COLLECTIONS, DEFAULT_COLLECTION
from ponder.errors import FailedPrecondition, NotFound, Unavailable
from ponder.models.embedder import Embedder
from ponder.models.queue import Priority
from ponder.text import with_heading
from ponder.v1.documents_pb2 import Document, Passage
from ponder.v1.search_pb2 import Filter, Usage
from ponder_retrieval.catalogue import Catalogue, Edition, File
from ponder_retrieval.index import Index, Vector
from ponder_retrieval.library.chunking import Chunker
from ponder_retrieval.library.entries import entry_of
from ponder_retrieval.library.passages import passages_of

_EMBEDDING_BATCH = 256
# A text's terms take many times its memory, so a large file's are not all made at once.
_INDEXING_BATCH = 4096
_POLL_SECONDS = 0.1

_log = logging.getLogger(__name__)

# A passage, whether it opens its document, and its vector.
Embedded = tuple[Passage, bool, Vector]


class Library:
    def __init__(self, catalogue: Catalogue, index: Index, embedder: Embedder) -> None:
        self.catalogue = catalogue
        self.index = index
        self.embedder = embedder
        self._chunker = Chunker(embedder.count_tokens, embedder.max_tokens)

    async def collections_for(self, organisation: str, conditions: Filter) -> list[str]:
        """The collections that a filter names. Raises if one is unknown, or nothing is indexed."""
        # Read first, or a job that ends between the two readings would be in neither.
        arriving = await self.catalogue.being_indexed(organisation)
        known = await self.catalogue.collections(organisation)
        if not arriving and not any(collection.document_count for collection in known):
            raise FailedPrecondition(
                "The library is empty. Add documents with `ponder ingest PATH` or "
                "POST /api/documents."
            )
        names = sorted(arriving | {collection.name for collection in known})
        wanted = _named_by(conditions)
        for name in wanted:
            if name not in (*names, ALL_COLLECTIONS):
                raise NotFound(
                    f"There is no collection named '{name}'. Choose from {', '.join(names[:20])}, "
                    "or '*' for all.",
                    field="collections",
                )
        return names if ALL_COLLECTIONS in wanted else wanted

    async def is_incomplete(self, organisation: str, conditions: Filter) -> bool:
        """Whether a collection that the filter names is being added to, or the index refilled."""
        arriving, wanted = await self.catalogue.being_indexed(organisation), _named_by(conditions)
        if any(ALL_COLLECTIONS in wanted or name in wanted for name in arriving):
            return True
        return await self.surplus(organisation) < 0

    async def surplus(self, organisation: str) -> int:
        """How many more entries the index has than there are passages."""
        expected, held = await asyncio.gather(
            self._passage_count(organisation), self.index.count(organisation)
        )
        # A write that falls between the two readings changes the catalogue's count.
        steady = held != expected and expected == await self._passage_count(organisation)
        return await self.index.count(organisation) - expected if steady else 0

    def edition(self, document: Document, version: str, file: str | None = None) -> Edition:
        """Slow: call it off the event loop."""
        passages = passages_of(document, version, self._chunker)
        document.passage_count = len(passages)
        document.updated_at.GetCurrentTime()
        return Edition(document, version, passages, file)

    async def embed(self, editions: Sequence[Edition]) -> list[Embedded]:
        return await self._embed(
            [(p, at == 0) for edition in editions for at, p in enumerate(edition.passages)]
        )

    async def add_to_index(self, organisation: str, embedded: Sequence[Embedded]) -> None:
        for at in range(0, len(embedded), _INDEXING_BATCH):
            entries = (entry_of(*each) for each in embedded[at : at + _INDEXING_BATCH])
            await self.index.add(organisation, await asyncio.to_thread(list, entries))

    async def put(
        self,
        organisation: str,
        job_id: str,
        editions: Sequence[Edition],
        embedded: Sequence[Embedded],
        files: Sequence[File],
    ) -> set[str]:
        """Searchable and durable when it returns, but for the ids it gives: those were deleted."""
        reserved = await self.catalogue.reserve(organisation, job_id, editions)
        ids = {edition.document.id for edition in reserved}
        await self.add_to_index(organisation, [e for e in embedded if e[0].document_id in ids])
        deleted = await self.catalogue.switch(organisation, job_id, reserved, files)
        await self.tidy(organisation)
        return deleted

    async def delete(
        self, organisation: str, collection: str, document_id: str | None, *, purge: bool = False
    ) -> bool:
        """Delete a document, or with None a collection. False if there is nothing to do."""
        key = (organisation, collection, document_id)
        deleted = await self.catalogue.delete(*key)
        if not purge or not (deleted or await self.catalogue.was_deleted(*key)):
            await asyncio.shield(self.tidy(organisation))
            return deleted
        await self._settle(*key)
        await self.index.erase(organisation)
        await self.catalogue.scrub()
        return True

    async def delete_organisation(self, organisation: str) -> None:
        await self.catalogue.delete_everything(organisation)
        await self._settle(organisation)
        await self.catalogue.forget_jobs(organisation)
        await self.index.drop(organisation)
        await self.catalogue.scrub()
        await self._reconcile(organisation)  # For what it has been sent since.

    async def tidy(self, organisation: str) -> None:
        """No search returns a leftover, so one that cannot be removed now can wait."""
        try:
            await self._sweep(organisation)
        except Unavailable as error:
            _log.warning("The index still holds old passages. %s", error)

    async def repair(self) -> None:
        """Finish what was left half done, and mend an index that has lost entries or gained some.

        Other replicas may go on writing meanwhile.
        """
        for organisation in await self.catalogue.untidy():
            await self.tidy(organisation)
        for organisation in await self.catalogue.organisations():
            await self._reconcile(organisation)

    async def _settle(
        self, organisation: str, collection: str | None = None, document_id: str | None = None
    ) -> None:
        await asyncio.shield(self._sweep(organisation))
        while not await self.catalogue.is_settled(organisation, collection, document_id):
            await asyncio.sleep(_POLL_SECONDS)  # Another is writing or removing some.
            await asyncio.shield(self._sweep(organisation))

    async def _sweep(self, organisation: str) -> None:
        if not (ids := await self.catalogue.claim_leftovers(organisation)):
            return
        try:
            await self.index.remove(organisation, ids)
            await self.catalogue.release_leftovers(organisation, ids, removed=True)
        except BaseException:
            with suppress(Unavailable):  # Then the claim lasts until its lease runs out.
                await self.catalogue.release_leftovers(organisation, ids, removed=False)
            raise

    async def _reconcile(self, organisation: str) -> None:
        surplus = await self.surplus(organisation)
        if not surplus or (surplus > 0 and not await self.catalogue.is_settled(organisation)):
            return
        # In this order, since a passage is in the index before it is current.
        current = await self.catalogue.passage_ids(organisation)
        held = await self.index.passage_ids(organisation)
        await self.catalogue.note_strays(organisation, list(held - current.keys()))
        if lost := list(current.keys() - held):
            _log.warning("The index lacks %d passages. Embedding them again.", len(lost))
        for at in range(0, len(lost), _INDEXING_BATCH):
            found = await self.catalogue.passages(organisation, lost[at : at + _INDEXING_BATCH])
            embedded = await self._embed([(p, current[p.id]) for p in found.values()])
            await self.add_to_index(organisation, embedded)
            await self.catalogue.note_strays(organisation, list(found))  # Deleted meanwhile.
        await self.tidy(organisation)

    async def _passage_count(self, organisation: str) -> int:
        return sum(each.passage_count for each in await self.catalogue.collections(organisation))

    async def _embed(self, passages: Sequence[tuple[Passage, bool]]) -> list[Embedded]:
        vectors: list[Vector] = []
        for at in range(0, len(passages), _EMBEDDING_BATCH):
            texts = [with_heading(passage) for passage, _ in passages[at : at + _EMBEDDING_BATCH]]
            vectors.extend(await self.embedder.embed(texts, Usage(), Priority.INGESTION))
        return [(p, opens, vector) for (p, opens), vector in zip(passages, vectors, strict=True)]


def no_document(collection: str, document_id: str) -> NotFound:
    return NotFound(f"Collection '{collection}' has no document with the id {document_id!r}.")


def _named_by(conditions: Filter) -> list[str]:
    if not conditions.HasField("collections"):
        return [DEFAULT_COLLECTION]
    return list(dict.fromkeys(conditions.collections.values))
