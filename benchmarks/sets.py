"""Evaluation sets as the benchmarks name them: FOLDER, FOLDER:SPLIT or FOLDER:untitled.

FOLDER:weaviate keeps the set in PONDER_DATABASE_URL and PONDER_WEAVIATE_URL, as an organisation
of its own. After any of these, :lower asks in lower case and without punctuation, and a number,
as in FOLDER:100, asks a seeded sample of that size.

The figures in the manual are from samples of these sets, in BEIR layout:

- hotpotqa: 9,811 documents, 237 questions and 104 comparisons, of HotpotQA dev (Yang et al. 2018).
- 2wiki: 6,119 and 209, of 2WikiMultiHopQA dev (Ho et al. 2020), on HippoRAG's corpus.
- musique: 8,010 and 177, of MuSiQue dev (Trivedi et al. 2022).
- news: 609 long ones, 193 and 36 unanswerable, of MultiHop-RAG (Tang and Yang 2024), without
  outlets and dates.
- squad: 180, 413 and 174 unanswerable, of XQuAD English (Artetxe et al. 2020), less a quarter of
  its articles.

Crowd workers labelled them, but for 2wiki, which is from templates over Wikidata, and news, which
is GPT-4's. At these sizes, recall@5 moves by 1 to 2.5 points from one sample to another.
"""

import random
import secrets
import string
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import SecretStr

from ponder.client import Client
from ponder.settings import Settings, load_settings
from ponder_cli.commands.evaluation import beir
from ponder_cli.commands.evaluation.corpus import Corpus, open_indexed
from ponder_cli.connection import open_client

_UNTITLED, _WEAVIATE, _LOWER = "untitled", "weaviate", "lower"
_NO_PUNCTUATION = str.maketrans("", "", f"{string.punctuation}‘’“”")


def carelessly(question: str) -> str:
    return question.lower().translate(_NO_PUNCTUATION)


@dataclass(frozen=True)
class EvalSet:
    folder: Path
    variant: str
    lower: bool = False
    sample: int | None = None

    @classmethod
    def named(cls, name: str) -> "EvalSet":
        folder, *marks = name.split(":")
        variant = next((mark for mark in marks if mark != _LOWER and not mark.isdecimal()), "")
        sample = next(map(int, filter(str.isdecimal, marks)), None)
        return cls(Path(folder), variant, _LOWER in marks, sample)

    def __str__(self) -> str:
        marks = [self.variant, _LOWER * self.lower, str(self.sample or "")]
        return ":".join(filter(None, [self.folder.name, *marks]))

    def cases(self) -> list[beir.Case]:
        split = self.variant if self.variant not in ("", _UNTITLED, _WEAVIATE) else None
        cases = beir.read_cases(self.folder, beir.choose_split(self.folder, split))
        if self.sample:  # A larger sample holds each smaller one.
            cases = random.Random(0).sample(cases, len(cases))[: self.sample]
        return [replace(case, text=carelessly(case.text)) if self.lower else case for case in cases]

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
    if not settings.ponder_weaviate_url:
        raise SystemExit("Set PONDER_WEAVIATE_URL and PONDER_DATABASE_URL.")
    key = secrets.token_hex(16)
    own = {
        "ponder_data": settings.ponder_model_cache / "eval" / f"{corpus.fingerprint}-weaviate",
        "ponder_api_keys": SecretStr(f"{key}:eval-{corpus.fingerprint}"),
        "ponder_api_key": SecretStr(key),
        **dict.fromkeys(["ponder_url", "ponder_api_keys_file", "ponder_nats_url"]),
    }
    settings = settings.model_copy(update=own)
    async with open_client(settings) as client:
        await corpus.index(client, settings.ponder_data)
        yield client
