"""Keeps the catalogue and the index in step.

Passages are indexed under a new version first, and then the catalogue switches to it in one
transaction. A hit that the catalogue lacks is dropped, so a write that was cut off is never seen.
"""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from ponder.calls import Call
from ponder.conventions.readers import Readers, readers_of
from ponder.errors import Unavailable
from ponder.models.embedder import Embedder
from ponder.models.queue import Priority
from ponder.text import with_heading
from ponder.v1.documents_pb2 import Document, Passage
from ponder.v1.search_pb2 import Usage
from ponder_retrieval.catalogue import Catalogue
from ponder_retrieval.catalogue.records import Edition, File, Filed, NewReaders, Switched
from ponder_retrieval.index import Index, Vector
from ponder_retrieval.library.chunking import Chunker
from ponder_retrieval.library.entries import entry_of
from ponder_retrieval.library.filters import occasions_of
from ponder_retrieval.library.passages import passages_of
from ponder_retrieval.library.sheets import OpenSheets

_EMBEDDING_BATCH = 256
# A text's terms take many times its memory, and other jobs wait for the index's writer meanwhile.
_INDEXING_BATCH = 1024
_RETAGGED_AT_ONCE = 500
_POLL_SECONDS = 0.1

_log = logging.getLogger(__name__)

Embedded = tuple[Filed, Vector]


class Library:
    def __init__(
        self,
        catalogue: Catalogue,
        index: Index,
        embedder: Embedder,
        on_erasure: Callable[[], None] = lambda: None,
    ) -> None:
        self._on_erasure = on_erasure
        self.catalogue = catalogue
        self.index = index
        self.embedder = embedder
        self.sheets = OpenSheets()
        self._chunker = Chunker(embedder.count_tokens, embedder.max_tokens)
        self._retagging: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def surplus(self, organisation: str) -> int:
        """How many more entries the index has than there are passages."""
        expected, held = await asyncio.gather(
            self._passage_count(organisation), self.index.count(organisation)
        )
        # A write that falls between the two readings changes the catalogue's count.
        steady = held != expected and expected == await self._passage_count(organisation)
        return await self.index.count(organisation) - expected if steady else 0

    def edition(self, document: Document, version: str) -> Edition:
        """Slow: call it off the event loop."""
        passages = passages_of(document, version, self._chunker)
        document.passage_count = len(passages)
        readers, occasions = readers_of(document), occasions_of(passages)
        return Edition(document, version, passages, readers=readers, occasions=occasions)

    async def embed(self, organisation: str, editions: Sequence[Edition]) -> list[Embedded]:
        """One that succeeds another keeps the vector of each passage that reads as it did."""
        filed = [
            Filed(passage, at == 0, "", edition.readers)
            for edition in editions
            for at, passage in enumerate(edition.passages)
        ]
        return await self._embed(filed, await self._inherited_vectors(organisation, editions))

    async def add_to_index(self, organisation: str, embedded: Sequence[Embedded]) -> None:
        for at in range(0, len(embedded), _INDEXING_BATCH):
            entries = (entry_of(*each) for each in embedded[at : at + _INDEXING_BATCH])
            await self.index.add(organisation, await asyncio.to_thread(list, entries))

    async def put(
        self,
        call: Call,
        job_id: str,
        editions: Sequence[Edition],
        embedded: Sequence[Embedded],
        files: Sequence[File],
        new_readers: Sequence[NewReaders],
    ) -> Switched:
        """Searchable and durable when it returns, but for the ids that it gives."""
        reserved = await self.catalogue.reserve(call.organisation, job_id, editions)
        ids = {edition.document.id for edition in reserved}
        indexed = [each for each in embedded if each[0].passage.document_id in ids]
        await self.add_to_index(call.organisation, indexed)
        left_out = await self.catalogue.switch(call, job_id, reserved, files, new_readers)
        left_out.deleted.update({edition.document.id for edition in editions} - ids)
        if new_readers:
            await self._retag(call.organisation)
        # Whoever is retagging goes on until none is left, which may take long.
        await self.tidy(call.organisation, retag=not self._retagging[call.organisation].locked())
        return left_out

    async def put_readers(
        self, organisation: str, collection: str, ids: Sequence[str] | None, readers: Readers
    ) -> None:
        """Whoever loses access does so at the first step. Whoever gains it needs the second."""
        await self.catalogue.put_readers(organisation, collection, ids, readers)
        await self._retag(organisation)

    async def purge(self, organisation: str, collection: str, ids: Sequence[str] | None) -> None:
        """Leave nothing on disk of these deleted documents, or with None of a collection."""
        self.sheets.forget(organisation, collection, ids)
        async with self._retagging[organisation]:  # It may be putting their entries back.
            await self._settle(organisation, collection, ids)
        await self.index.erase(organisation)
        await self.catalogue.recordings(organisation).sweep(purge=True)
        await asyncio.to_thread(self._on_erasure)
        await self.catalogue.scrub()

    async def delete_organisation(self, organisation: str) -> None:
        await self.catalogue.delete_everything(organisation)
        self.sheets.forget(organisation)
        await self._settle(organisation)
        await self.catalogue.forget_jobs(organisation)
        await self.index.drop(organisation)
        await asyncio.to_thread(self._on_erasure)
        await self.catalogue.scrub()
        await self._reconcile(organisation)  # For what it has been sent since.

    async def tidy(self, organisation: str, *, retag: bool = True) -> None:
        """No search returns a leftover, so one that cannot be removed now can wait."""
        try:
            if retag:
                await self._retag(organisation)
            await self._sweep(organisation)
            await self.catalogue.recordings(organisation).sweep()
        except Unavailable as error:
            _log.warning("The index still holds old entries. %s", error)

    async def repair(self) -> None:
        """Finish what was left half done, and mend an index that has lost entries or gained some.

        Other replicas may go on writing meanwhile.
        """
        for organisation in await self.catalogue.untidy():
            await self.tidy(organisation)
        for organisation in await self.catalogue.organisations():
            await self._reconcile(organisation)

    async def _settle(
        self, organisation: str, collection: str | None = None, ids: Sequence[str] | None = None
    ) -> None:
        await asyncio.shield(self._sweep(organisation))
        while not await self.catalogue.is_settled(organisation, collection, ids):
            await asyncio.sleep(_POLL_SECONDS)  # Another is writing or removing some.
            await asyncio.shield(self._sweep(organisation))

    async def _retag(self, organisation: str) -> None:
        """Write afresh, with the vectors that they have, the entries whose tags have changed."""
        marks = await self.catalogue.mistagged(organisation, 1)
        while marks:
            async with self._retagging[organisation]:
                marks = await self.catalogue.mistagged(organisation, _RETAGGED_AT_ONCE)
                for collection in {collection for collection, _, _ in marks}:
                    ids = [name for within, name, _ in marks if within == collection]
                    found = await self.catalogue.passages_of(organisation, collection, ids)
                    await asyncio.shield(self._index_again(organisation, found))
                await self.catalogue.note_tagged(organisation, marks)
                marks = await self.catalogue.mistagged(organisation, 1)

    async def _index_again(self, organisation: str, found: Sequence[Filed]) -> None:
        for at in range(0, len(found), _INDEXING_BATCH):
            batch = found[at : at + _INDEXING_BATCH]
            ids = [each.passage.id for each in batch]
            embedded = await self._embed(batch, await self.index.vectors(organisation, ids))
            await self.add_to_index(organisation, embedded)
            await self.catalogue.note_strays(organisation, ids)  # Deleted meanwhile.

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
        await self.catalogue.note_strays(organisation, list(held - current))
        if lost := list(current - held):
            _log.warning("The index lacks %d passages. Embedding them again.", len(lost))
        for at in range(0, len(lost), _INDEXING_BATCH):
            found = await self.catalogue.passages(organisation, lost[at : at + _INDEXING_BATCH])
            await self._index_again(organisation, found)
        await self.tidy(organisation)

    async def _passage_count(self, organisation: str) -> int:
        return sum(each.passage_count for each in await self.catalogue.collections(organisation))

    async def _inherited_vectors(
        self, organisation: str, editions: Sequence[Edition]
    ) -> dict[str, Vector]:
        if not (moved := {e.succeeds: e for e in editions if e.succeeds}):
            return {}
        collection = editions[0].document.collection
        before = await self.catalogue.passages_of(organisation, collection, list(moved))
        vectors = await self.index.vectors(organisation, [each.passage.id for each in before])
        known = {(p.document_id, _words(p)): vectors[p.id] for p, *_ in before if p.id in vectors}
        return {
            passage.id: known[old_id, _words(passage)]
            for old_id, edition in moved.items()
            for passage in edition.passages
            if (old_id, _words(passage)) in known
        }

    async def _embed(self, filed: Sequence[Filed], known: Mapping[str, Vector]) -> list[Embedded]:
        wanted = [each.passage for each in filed if each.passage.id not in known]
        made: list[Vector] = []
        for at in range(0, len(wanted), _EMBEDDING_BATCH):
            texts = list(map(with_heading, wanted[at : at + _EMBEDDING_BATCH]))
            made.extend(await self.embedder.embed(texts, Usage(), Priority.INGESTION))
        vectors = {**known, **{p.id: vector for p, vector in zip(wanted, made, strict=True)}}
        return [(each, vectors[each.passage.id]) for each in filed]


def _words(passage: Passage) -> tuple[str, str, str]:
    return passage.section, passage.table_header, passage.text
