"""Evaluation sets as the benchmarks name them: FOLDER, FOLDER:SPLIT or FOLDER:untitled."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from ponder.client import Client
from ponder.settings import load_settings
from ponder_cli.evaluation import beir
from ponder_cli.evaluation.corpus import Corpus, open_indexed

_UNTITLED = "untitled"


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
        split = self.variant if self.variant not in ("", _UNTITLED) else None
        return beir.read_cases(self.folder, beir.choose_split(self.folder, split))

    @asynccontextmanager
    async def served(self, **overrides: object) -> AsyncIterator[Client]:
        """Ponder in this process, over the index that `ponder eval` keeps for the set."""
        settings = load_settings().model_copy(update=overrides)
        untitled = self.variant == _UNTITLED
        corpus = Corpus.read(self.folder, settings.ponder_embedder, blank_titles=untitled)
        async with open_indexed(corpus, settings) as client:
            yield client
