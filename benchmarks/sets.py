"""Evaluation sets as the benchmarks name them: FOLDER, FOLDER:SPLIT or FOLDER:untitled.

FOLDER:weaviate keeps the set in DATABASE_URL and WEAVIATE_URL, as an organisation of its own.
"""

import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from pydantic import SecretStr

from ponder.client import Client
from ponder.settings import Settings, load_settings
from ponder_cli.commands.evaluation import beir
from ponder_cli.commands.evaluation.corpus import Corpus, open_indexed
from ponder_cli.connection import open_client

_UNTITLED, _WEAVIATE = "untitled", "weaviate"


@dataclass(frozen=True)
class EvalSet:
    folder: Path
    variant: str

    @classmethod
    def named(cls, name: str) -> "EvalSet":
        folder, _, variant = name.partition(":")
        return cls(Path(folder), variant)

    def __str__(self) -> str:
        return ":".join(filter(None, [self.folder.name, self.variant]))

    def cases(self) -> list[beir.Case]:
        split = self.variant if self.variant not in ("", _UNTITLED, _WEAVIATE) else None
        return beir.read_cases(self.folder, beir.choose_split(self.folder, split))

    @asynccontextmanager
    async def served(self, **overrides: object) -> AsyncIterator[Client]:
        """Ponder in this process, over the index that `ponder eval` keeps for the set."""
        settings = load_settings().model_copy(update=overrides)
        untitled = self.variant == _UNTITLED
        corpus = Corpus.read(self.folder, settings.ponder_embedder, blank_titles=untitled)
        opened = _open_in_weaviate if self.variant == _WEAVIATE else open_indexed
        async with opened(corpus, settings) as client:
            yield client


@asynccontextmanager
async def _open_in_weaviate(corpus: Corpus, settings: Settings) -> AsyncIterator[Client]:
    if not settings.weaviate_url:
        raise SystemExit("Set WEAVIATE_URL and DATABASE_URL.")
    key = secrets.token_hex(16)
    own = {
        "ponder_data": settings.ponder_model_cache / "eval" / f"{corpus.fingerprint}-weaviate",
        "ponder_api_keys": SecretStr(f"{key}:eval-{corpus.fingerprint}"),
        "ponder_api_key": SecretStr(key),
        **dict.fromkeys(["ponder_url", "ponder_api_keys_file", "nats_url"]),
    }
    settings = settings.model_copy(update=own)
    async with open_client(settings) as client:
        await corpus.index(client, settings.ponder_data)
        yield client
