"""Fills a library in minutes, where embedding it would take an hour or more.

The catalogue and the index are written by their own methods, side by side. A paragraph is taken
for a passage, a sentence is stemmed only once, and the vectors are stand-ins.
"""

import asyncio
import itertools
import sys
import uuid
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from functools import cache
from multiprocessing import get_context

from benchmarks.scale.documents import Sources, StandIns
from ponder.calls import Call
from ponder.conventions.readers import as_field, readers_of
from ponder.settings import Settings
from ponder.text import index_terms
from ponder.v1.documents_pb2 import SOURCE_TYPE_DOCUMENT, Document, Part
from ponder.v1.retrieval_pb2 import Job
from ponder.v1.runs_pb2 import RUN_STATUS_COMPLETED, RUN_STATUS_RUNNING
from ponder_retrieval.catalogue import Catalogue, IndexRecord
from ponder_retrieval.catalogue.records import Edition
from ponder_retrieval.index import Entry, Index
from ponder_retrieval.index.homes import Folder
from ponder_retrieval.library.chunking import Chunk
from ponder_retrieval.library.filters import occasions_of, tags_of
from ponder_retrieval.library.passages import passages_of
from ponder_retrieval.library.subjects import subjects_of
from ponder_retrieval.reading.markdown import plain_outline
from ponder_retrieval.stores import open_stores

ORGANISATION = COLLECTION = "default"
_BATCH_PASSAGES = 8192

Drawn = tuple[int, int, list[list[str]]]


class _ByParagraph:
    def chunks(self, document: Document) -> Iterator[Chunk]:
        start, part = 0, Part()
        for paragraph in document.text.split("\n\n"):
            yield Chunk(start, start + len(paragraph), part)
            start += len(paragraph) + 2


def fill(settings: Settings, sources: Sources, size: int) -> None:
    """With at least so many passages. The stores must be empty."""
    with ProcessPoolExecutor(1, get_context("spawn")) as other:
        # Only the catalogue knows which collections in Weaviate are its own.
        apart = not settings.ponder_weaviate_url
        indexing = other.submit(fill_embedded_index, settings, sources, size) if apart else None
        asyncio.run(fill_stores(settings, sources, size, with_index=not apart))
        if indexing:
            indexing.result()


def fill_embedded_index(settings: Settings, sources: Sources, size: int) -> None:
    async def write() -> None:
        home = Folder(settings.ponder_data / "library")
        with closing(await home.open(_record(settings, sources))) as index:
            await _fill_index(index, sources, size)

    asyncio.run(write())


async def fill_stores(settings: Settings, sources: Sources, size: int, *, with_index: bool) -> None:
    async with open_stores(settings) as stores:
        record = await stores.catalogue.claim_index(_record(settings, sources))
        await _fill_catalogue(stores.catalogue, sources, size)
        if with_index:
            with closing(await stores.home.open(record)) as index:
                await _fill_index(index, sources, size)


async def _fill_catalogue(catalogue: Catalogue, sources: Sources, size: int) -> None:
    for batch in _batches(sources, size, "catalogue"):
        editions = []
        for drawn in batch:
            document = _document(sources, drawn)
            document.outline.CopyFrom(plain_outline(document.text))
            passages = passages_of(document, document.id, _ByParagraph())
            document.passage_count = len(passages)
            facets = {"readers": readers_of(document), "occasions": occasions_of(passages[:1])}
            editions.append(Edition(document, document.id, passages, **facets))
        job = Job(id=uuid.uuid4().hex, collection=COLLECTION, status=RUN_STATUS_RUNNING)
        await catalogue.start_job(ORGANISATION, job, "")
        await catalogue.switch(Call(ORGANISATION), job.id, editions, [])
        job.status = RUN_STATUS_COMPLETED
        await catalogue.save_job(ORGANISATION, job)


async def _fill_index(index: Index, sources: Sources, size: int) -> None:
    stand_ins, terms_in = StandIns(sources.vectors), cache(index_terms)
    for batch in _batches(sources, size, "index"):
        entries = []
        vectors = iter(stand_ins.near(source for _, source, own in batch for _ in own))
        for drawn in batch:
            document = _document(sources, drawn)
            passages = passages_of(document, document.id, _ByParagraph())
            tags = tags_of(passages[0], readers_of(document))
            for passage, said in zip(passages, drawn[2], strict=True):
                terms = list(itertools.chain(*map(terms_in, [document.title, *said])))
                subjects, opens = list(subjects_of(passage)), not passage.start
                entries.append(Entry(passage.id, terms, subjects, opens, tags, next(vectors)))
        await index.add(ORGANISATION, entries)


def _batches(sources: Sources, size: int, store: str) -> Iterator[list[Drawn]]:
    numbers, done = itertools.count(), 0
    while done < size:
        batch, enough = [], min(size, done + _BATCH_PASSAGES)
        while done < enough:
            batch.append((number := next(numbers), *sources.drawn(number)))
            done += len(batch[-1][2])
        yield batch
        print(f"{done:,} passages in the {store}", file=sys.stderr, flush=True)


def _document(sources: Sources, drawn: Drawn) -> Document:
    fields = sources.fields(*drawn)
    fields["readers"] = as_field(fields.get("readers"))
    return Document(**fields, collection=COLLECTION, source_type=SOURCE_TYPE_DOCUMENT)


def _record(settings: Settings, sources: Sources) -> IndexRecord:
    name = settings.ponder_embedder.partition(":")[2]
    return IndexRecord(name, sources.vectors.shape[1])
