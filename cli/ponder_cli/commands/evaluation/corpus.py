"""Getting a set's corpus into an index of its own, once."""

import hashlib
import io
import json
import shutil
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path

from ponder.client import Client
from ponder.client.files import document_id, find_files
from ponder.client.uploads import BATCH_BYTES, Upload, uploads_of
from ponder.conventions.questions import DEFAULT_COLLECTION
from ponder.databases.sqlite import has_other_tables
from ponder.errors import InvalidInput
from ponder.settings import Settings
from ponder_cli.commands.evaluation.beir import read_corpus
from ponder_cli.commands.ingest import Tally, upload_all
from ponder_cli.connection import open_client
from ponder_cli.terminal import counted, print_warning
from ponder_orchestration.runs.store import sqlite as runs
from ponder_retrieval.catalogue import sqlite_schema
from ponder_retrieval.index import slots

MARKER = "eval-corpus"


@dataclass(frozen=True)
class Corpus:
    parts: list[Upload]  # in whole lines, so that a corpus of any size passes the upload limit
    size: int | None  # None for files, which may each hold any number of documents
    fingerprint: str  # of the documents and the embedder

    @classmethod
    def read(cls, folder: Path, embedder: str, *, blank_titles: bool) -> "Corpus":
        digest, ids, parts = hashlib.sha256(embedder.encode()), set(), []

        def lines() -> Iterator[bytes]:
            for document in read_corpus(folder, blank_titles=blank_titles):
                ids.add(document["_id"])
                yield f"{json.dumps(document)}\n".encode()

        for number, part in enumerate(_joined(lines()), 1):
            digest.update(part)
            # Under one name, each part would be the next version of the one before.
            name = document_id(folder.resolve() / f"corpus-{number}.jsonl")
            parts.append(Upload(name, len(part), partial(io.BytesIO, part)))
        return cls(parts, len(ids), digest.hexdigest()[:16])

    @classmethod
    def of_files(cls, folder: Path, embedder: str) -> "Corpus":
        found = find_files([folder])
        if not found.sizes:
            raise InvalidInput(f"There is no file that Ponder reads in {folder}.")
        digest = hashlib.sha256(embedder.encode())
        for path in found.sizes:
            digest.update(bytes(path) + hashlib.sha256(path.read_bytes()).digest())
        return cls(uploads_of(found), None, digest.hexdigest()[:16])

    async def index(self, client: Client, data: Path) -> None:
        """Upload it, unless the marker in `data` says that it is all there already."""
        marker, held = data / MARKER, await documents_held(client)
        if not marker.exists() or marker.read_text() != f"{self.fingerprint} {held}":
            marker.unlink(missing_ok=True)
            await upload_all(client, self.parts, DEFAULT_COLLECTION, Tally())
            held = await documents_held(client)
            marker.write_text(f"{self.fingerprint} {held}")
        if self.size not in (None, held):
            print_warning(
                f"The corpus has {counted(self.size or 0, 'document')}, but its index in {data} "
                f"holds {held:,}. The scores are those of that index."
            )


@asynccontextmanager
async def open_indexed(
    corpus: Corpus, settings: Settings, data: Path | None = None
) -> AsyncIterator[Client]:
    """Ponder, holding this corpus alone. Unless `data` is given, the index is kept in the cache."""
    # Another version may cut the documents differently, and it is this one that is to be scored.
    cached = settings.ponder_model_cache / "eval" / version("ponder") / corpus.fingerprint
    if data is None and _is_of_another_build(cached):
        shutil.rmtree(cached)
    data = (data or cached).absolute()
    async with open_client(_apart(settings, data)) as client:
        await corpus.index(client, data)
        yield client


def _is_of_another_build(data: Path) -> bool:
    """Builds between two releases share a version, and may not share their stores' formats."""
    stores = {
        "library/catalogue.db": sqlite_schema.MIGRATIONS,
        "library/index/vectors.db": slots.MIGRATIONS,
        "runs.sqlite": runs.MIGRATIONS,
    }
    return any(has_other_tables(data / name, migrations) for name, migrations in stores.items())


def _apart(settings: Settings, data: Path) -> Settings:
    """The user's models and thresholds, but not their library, history, server or guards."""
    left_out = (
        "ponder_url",
        "ponder_api_key",
        "ponder_api_keys",
        "ponder_api_keys_file",
        "ponder_oidc_issuer",
        "ponder_rate_limit",
        "ponder_grpc_tls_cert",
        "ponder_grpc_tls_ca",
        "ponder_nats_url",
        "ponder_database_url",
        "ponder_weaviate_url",
    )
    return settings.model_copy(update={"ponder_data": data, **dict.fromkeys(left_out)})


def _joined(lines: Iterator[bytes]) -> Iterator[bytes]:
    part = bytearray()
    for line in lines:
        part += line
        if len(part) >= BATCH_BYTES:
            yield bytes(part)
            part.clear()
    if part:
        yield bytes(part)


async def documents_held(client: Client) -> int:
    collections = await client.list_collections()
    return sum(c.document_count for c in collections if c.name == DEFAULT_COLLECTION)
