"""Builds a new index from the stored text, beside the old one, and switches in one transaction.

Documents are chunked again, since the new embedder may take fewer tokens.
"""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import closing

from ponder.models.embedder import Embedder
from ponder.settings import Settings
from ponder_retrieval import stores
from ponder_retrieval.catalogue import Edition
from ponder_retrieval.library import Library

_PAGE = 500
_BATCH_PASSAGES = 512


async def reindex(
    settings: Settings, embedder: Embedder, on_progress: Callable[[int, int], None]
) -> int:
    """Reports the documents done and their total as it goes, and gives the number of passages."""
    async with stores.open_catalogue(settings) as catalogue:
        wanted = stores.record_for(embedder)
        in_use = await catalogue.claim_index(wanted)
        stores.open_index(settings, in_use).close()  # Refuses one of a newer format.
        stores.discard_other_indexes(settings, in_use)
        await catalogue.clear_stage()
        collections = [
            (organisation, collection)
            for organisation in await catalogue.organisations()
            for collection in await catalogue.collections(organisation)
        ]
        total, done, passages = sum(each.document_count for _, each in collections), 0, 0
        following = in_use.followed_by(wanted)
        try:
            with closing(stores.open_index(settings, following)) as index:
                library = Library(catalogue, index, embedder)
                for organisation, collection in collections:
                    async for editions in _batches(library, organisation, collection.name):
                        embedded = await library.embed(editions)
                        await library.add_to_index(organisation, embedded)
                        await catalogue.stage(organisation, editions)
                        done, passages = done + len(editions), passages + len(embedded)
                        on_progress(done, total)
        except BaseException:
            stores.discard_other_indexes(settings, in_use)  # It may be what filled the disk.
            raise
        await catalogue.adopt_stage(following)
        stores.discard_other_indexes(settings, following)
        return passages


async def _batches(
    library: Library, organisation: str, collection: str
) -> AsyncIterator[list[Edition]]:
    catalogue, after = library.catalogue, ""
    while page := await catalogue.documents(organisation, collection, after, _PAGE):
        after = page[-1].id
        versions = await catalogue.versions(organisation, collection, [d.id for d in page])
        batch: list[Edition] = []
        for document_id, (version, _) in versions.items():
            if document := await catalogue.document(organisation, collection, document_id):
                batch.append(await asyncio.to_thread(library.edition, document, version))
            if sum(len(edition.passages) for edition in batch) >= _BATCH_PASSAGES:
                yield batch
                batch = []
        yield batch
