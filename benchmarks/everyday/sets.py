"""Sets of everyday questions, as `ponder eval` reads them or with their questions kept here.

A model wrote and labelled the questions before it saw any answer. Each `source.json` names the
repository, commit and files, which go in the set's `docs` folder. The sets under `held-out` are
never fitted on, and `--without` scores each of the others by a fit that leaves it out.
"""

import asyncio
from dataclasses import dataclass
from pathlib import Path

from benchmarks.memo import UNHURRIED
from benchmarks.quality import AT_ONCE
from ponder.settings import load_settings
from ponder_cli.commands.evaluation import everyday
from ponder_cli.commands.evaluation.asking import converse
from ponder_cli.commands.evaluation.corpus import Corpus, open_indexed

_HERE = Path(__file__).parent


@dataclass(frozen=True)
class EverydaySet:
    """A folder with docs/. Its questions are beside them, or here under the folder's name."""

    folder: Path

    @classmethod
    def named(cls, name: str) -> "EverydaySet":
        return cls(Path(name).resolve())

    def __str__(self) -> str:
        return self.folder.name

    @property
    def is_held_out(self) -> bool:
        return (_HERE / "held-out" / self.folder.name).is_dir()

    def cases(self) -> list[everyday.Case]:
        kept_here = _HERE.glob(f"*/{self.folder.name}/{everyday.QUESTIONS}")
        return everyday.read_cases(next(kept_here, self.folder / everyday.QUESTIONS))

    async def trials(self, mode: str = "agentic", **overrides: object) -> list[everyday.Trial]:
        settings = load_settings().model_copy(update=UNHURRIED | overrides)
        corpus = Corpus.of_files(self.folder / everyday.DOCUMENTS, settings.ponder_embedder)
        room = asyncio.Semaphore(AT_ONCE)
        async with open_indexed(corpus, settings) as client:

            async def ask(cases: list[everyday.Case]) -> list[everyday.Trial]:
                async with room:
                    return await converse(client, cases, mode)

            asked = await asyncio.gather(*map(ask, everyday.conversations(self.cases())))
        return [trial for conversation in asked for trial in conversation]
