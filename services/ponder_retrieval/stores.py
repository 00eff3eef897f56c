"""Opens the catalogue and the index that the settings choose. The caller must own PONDER_DATA."""

import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from pathlib import Path

from ponder.errors import FailedPrecondition
from ponder.models import Models
from ponder.models.embedder import Embedder
from ponder.settings import Settings
from ponder_retrieval.catalogue import Catalogue, IndexRecord
from ponder_retrieval.catalogue.sqlite import SqliteCatalogue
from ponder_retrieval.index import Index
from ponder_retrieval.index.embedded import EmbeddedIndex
from ponder_retrieval.library import Library


@asynccontextmanager
async def open_library(settings: Settings, models: Models) -> AsyncIterator[Library]:
    async with open_catalogue(settings) as catalogue:
        embedder = await models.embedder()
        wanted = record_for(embedder)
        in_use = await catalogue.claim_index(wanted)
        if not in_use.suits(wanted):
            raise _another_embedder(in_use, wanted)
        with closing(open_index(settings, in_use)) as index:
            discard_other_indexes(settings, in_use)
            library = Library(catalogue, index, embedder)
            await library.repair()
            yield library


@asynccontextmanager
async def open_catalogue(settings: Settings) -> AsyncIterator[Catalogue]:
    with closing(SqliteCatalogue(settings.ponder_data / "library/catalogue.db", 60)) as catalogue:
        await catalogue.take_over()
        yield catalogue


def open_index(settings: Settings, record: IndexRecord) -> Index:
    return EmbeddedIndex(_index_folder(settings, record), record.dimensions)


def discard_other_indexes(settings: Settings, in_use: IndexRecord) -> None:
    """A reindexing leaves the old index behind or, if it is cut off, part of the new one."""
    kept = _index_folder(settings, in_use)
    for folder in set(kept.parent.glob("index*/")) - {kept}:
        if folder.name == "index" or folder.name.removeprefix("index-").isdigit():
            shutil.rmtree(folder)


def record_for(embedder: Embedder) -> IndexRecord:
    return IndexRecord(embedder.name, embedder.dimensions)


def _index_folder(settings: Settings, record: IndexRecord) -> Path:
    name = f"index-{record.generation}" if record.generation else "index"
    return settings.ponder_data / "library" / name


def _another_embedder(in_use: IndexRecord, wanted: IndexRecord) -> FailedPrecondition:
    if in_use.embedder == wanted.embedder:
        return FailedPrecondition(
            f"The library was indexed with {in_use.embedder} at {in_use.dimensions} dimensions, "
            f"and it now gives {wanted.dimensions}. Run `ponder reindex`."
        )
    hosted = in_use.embedder.startswith(("openai:", "gemini:"))
    setting = in_use.embedder if hosted else f"local:{in_use.embedder}"
    return FailedPrecondition(
        f"The library was indexed with {in_use.embedder}, and PONDER_EMBEDDER names "
        f"{wanted.embedder}. Run `ponder reindex` to change over, or set it back to {setting}."
    )
