"""An index's two collections in Weaviate, and how an entry is written there.

Terms are made by Ponder and stored as hashes. So Weaviate's tokenizers and stop words have no say,
users' text is never part of a query, and no word of a document is kept.
"""

import hashlib
import re
import time
import uuid
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Any

from weaviate.classes.config import (
    Configure,
    DataType,
    Property,
    StopwordsPreset,
    Tokenization,
    VectorDistances,
)
from weaviate.classes.data import DataObject

from ponder.errors import FailedPrecondition, Unavailable
from ponder_retrieval.index import Entry
from ponder_retrieval.index.weaviate.connection import Weaviate

# It also covers how terms are made. An index of an older format is dropped and filled again.
FORMAT = 1
# Each sample holds this share of the one before, beginning with all the entries.
SAMPLE_SHARE = 1 / 16


@dataclass(frozen=True)
class Names:
    """Of one generation of one library's index."""

    library: str
    generation: int

    @property
    def passages(self) -> str:
        return f"{self._stem}_passages"

    @property
    def revisions(self) -> str:
        return f"{self._stem}_revisions"

    @property
    def _stem(self) -> str:
        return f"Ponder_{self.library}_v{FORMAT}_g{self.generation}"


async def create(server: Weaviate, names: Names) -> None:
    """Whichever of the collections is missing. Replicas may do so together."""
    passages = {
        "properties": [
            _text("passage"),
            _text("stems", Tokenization.WHITESPACE, searched=True),
            *(_text(name, Tokenization.WHITESPACE) for name in ("pairs", "subjects", "tags")),
            _text("samples", Tokenization.WHITESPACE),
            Property(name="opens", data_type=DataType.BOOL),
            Property(name="added", data_type=DataType.INT, index_filterable=False),
        ],
        # For vectors of length 1 this is the cosine, and it also takes one that is all zeros.
        "vector_config": Configure.Vectors.self_provided(
            vector_index_config=Configure.VectorIndex.hnsw(distance_metric=VectorDistances.DOT)
        ),
        "inverted_index_config": Configure.inverted_index(stopwords_preset=StopwordsPreset.NONE),
        "multi_tenancy_config": Configure.multi_tenancy(
            auto_tenant_creation=True, auto_tenant_activation=True
        ),
    }
    revisions = {
        "properties": [_text("revision")],
        "vector_config": Configure.Vectors.self_provided(),
    }
    await _create(server, names.passages, passages)
    await _create(server, names.revisions, revisions)


async def held_for(server: Weaviate, library: str) -> list[str]:
    """The names of the library's collections. Refuses if a newer Ponder has made one."""
    async with server.asking():
        every = await server.client.collections.list_all()
    formats = {n: int(own[1]) for n in every if (own := re.match(rf"Ponder_{library}_v(\d+)_", n))}
    if (newest := max(formats.values(), default=0)) > FORMAT:
        raise FailedPrecondition(
            f"The index in Weaviate has format version {newest}, and this Ponder reads up to "
            f"{FORMAT}. Upgrade Ponder; the index was left as it is."
        )
    return list(formats)


async def discard_others(server: Weaviate, kept: Names) -> None:
    for name in set(await held_for(server, kept.library)) - {kept.passages, kept.revisions}:
        async with server.asking(slow=True):
            await server.client.collections.delete(name)


def objects_of(entries: Sequence[Entry]) -> list[DataObject[dict[str, Any], None]]:
    """Numbered as they come, which settles ties: Weaviate stores a batch in any order."""
    return [_object(entry, at) for at, entry in enumerate(entries, time.time_ns() // 1000)]


def key_of(name: str) -> uuid.UUID:
    return uuid.uuid5(uuid.NAMESPACE_OID, name)


@lru_cache(maxsize=100_000)
def token(term: str) -> str:
    return hashlib.blake2b(term.encode(), digest_size=8).hexdigest()


def tokens(terms: Iterable[str]) -> list[str]:
    return list(map(token, terms))


def pairs(stems: Sequence[str]) -> list[str]:
    """Weaviate keeps no positions, so a phrase is looked for by its pairs of neighbours."""
    return [first[:8] + second[:8] for first, second in pairwise(stems)]


async def _create(server: Weaviate, name: str, config: dict[str, Any]) -> None:
    async def exists() -> bool:
        async with server.asking():
            return await server.client.collections.exists(name)

    if not await exists():
        try:
            async with server.asking(slow=True):
                await server.client.collections.create(name, **config)
        except Unavailable:
            if not await exists():
                raise


def _object(entry: Entry, added: int) -> DataObject[dict[str, Any], None]:
    key, stems = key_of(entry.passage_id), tokens(entry.stems)
    depth = len(key.hex) - len(key.hex.lstrip("0"))
    properties = {
        "passage": entry.passage_id,
        "stems": " ".join(stems),
        "pairs": " ".join(set(pairs(stems))),
        "subjects": " ".join(tokens(entry.subjects)),
        "tags": " ".join(tokens(entry.tags)),
        "samples": " ".join(map(str, range(1, depth + 1))),
        "opens": entry.opens_document,
        "added": added,
    }
    return DataObject(properties, key, {"default": entry.vector.tolist()})


def _text(
    name: str, tokenization: Tokenization = Tokenization.FIELD, *, searched: bool = False
) -> Property:
    return Property(
        name=name,
        data_type=DataType.TEXT,
        tokenization=tokenization,
        index_searchable=searched,
        index_filterable=tokenization == Tokenization.WHITESPACE,
    )
