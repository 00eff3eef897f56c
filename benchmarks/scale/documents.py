"""Any number of documents, made of the sets' sentences, and vectors that stand in for theirs.

Each document takes the title of a real one. It has one to seven passages, each of which opens with
a sentence of that document and goes on with sentences of any. It has a date in ten years, one of
ten teams and one of a thousand projects, and every fifth is closed to all but one of 20 groups.

A passage's vector is a stand-in: the real vector of that document, moved at random. Stand-ins have
the mean and the covariance of the real ones, and cluster around them. `recall` compares the two.
"""

import itertools
import json
import random
from collections.abc import Iterable, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any, Self
from unittest.mock import patch

import numpy as np

from benchmarks.memo import remember_model_outputs
from ponder.models import Models
from ponder.models.embedder import LocalEmbedder
from ponder.models.encoder import Floats
from ponder.settings import Settings
from ponder.text import sentences
from ponder.v1.search_pb2 import Usage

Fields = dict[str, Any]

MOST_PASSAGES = 7
_PASSAGE_CHARACTERS = 450
_FIRST_DAY, _DAYS = date(2016, 1, 1), 3653
# The correlation between a stand-in and its real vector.
_LIKENESS = 0.8


def lines_in(folders: Sequence[Path], file_name: str) -> list[dict[str, str]]:
    lines = (line for at in folders for line in (at / file_name).read_bytes().splitlines())
    return list(map(json.loads, lines))


def number_of(document_id: str) -> int:
    return int(document_id.partition("/")[2].removesuffix(".txt"))


def facets_of(number: int) -> Fields:
    """What a filter may ask of the document of this number."""
    chance = random.Random(number)
    facets = {
        "date": str(_FIRST_DAY + timedelta(chance.randrange(_DAYS))),
        "metadata": {"team": f"t{chance.randrange(10)}", "project": f"p{chance.randrange(1000)}"},
    }
    return facets if number % 5 else {**facets, "readers": [f"group:g{chance.randrange(20)}"]}


@dataclass
class Sources:
    """The real documents and queries, and the vector of each."""

    titles: list[str]
    texts: list[str]
    vectors: Floats
    queries: list[str]
    query_vectors: Floats

    @classmethod
    async def read(cls, folders: Sequence[Path]) -> Self:
        real = {each["title"]: each["text"] for each in lines_in(folders, "corpus.jsonl")}
        queries = [each["text"] for each in lines_in(folders, "queries.jsonl")]
        random.Random(0).shuffle(queries)
        with patch.object(LocalEmbedder, "_embed", LocalEmbedder._embed):
            remember_model_outputs()
            async with aclosing(Models(Settings())) as models:
                whole = [f"{title}: {text}" for title, text in real.items()]
                vectors = await (await models.embedder()).embed([*whole, *queries], Usage())
        documents, asked = np.split(vectors, [len(real)])
        return cls(list(real), list(real.values()), documents, queries, asked)

    def drawn(self, number: int) -> tuple[int, list[list[str]]]:
        """Which real document this one is named after, and the sentences of its paragraphs."""
        chance, (own, every) = random.Random(f"text {number}"), self._sentences
        source, paragraphs = chance.randrange(len(own)), []
        for _ in range(chance.randint(1, MOST_PASSAGES)):
            said = [chance.choice(own[source] or every)]
            while sum(map(len, said)) < _PASSAGE_CHARACTERS:
                said.append(chance.choice(every))
            paragraphs.append(said)
        return source, paragraphs

    def fields(self, number: int, source: int, paragraphs: list[list[str]]) -> Fields:
        """The document, as the API takes it."""
        named = {"id": f"{number // 1000}/{number}.txt", "title": self.titles[source]}
        return {**named, "text": "\n\n".join(map(" ".join, paragraphs)), **facets_of(number)}

    @cached_property
    def _sentences(self) -> tuple[list[list[str]], list[str]]:
        own = [[text[slice(*at)] for at in sentences(text)] for text in self.texts]
        own = [[s for s in said if 40 < len(s) < 250 and "\n" not in s] for said in own]
        return own, list(itertools.chain.from_iterable(own))


class StandIns:
    def __init__(self, real: Floats, seed: int = 0) -> None:
        self._chance = np.random.default_rng(seed)
        self._mean = real.mean(axis=0)
        self._centred = real - self._mean
        spreads, axes = np.linalg.eigh(np.cov(self._centred.T))
        self._spread = (axes * spreads.clip(0) ** 0.5).T.astype(np.float32)

    def near(self, rows: Iterable[int]) -> Floats:
        """One for each of these real vectors."""
        centres = self._centred[list(rows)]
        noise = self._chance.standard_normal(centres.shape, np.float32) @ self._spread
        made = self._mean + _LIKENESS * centres + (1 - _LIKENESS**2) ** 0.5 * noise
        return np.asarray(made / np.linalg.norm(made, axis=1, keepdims=True), np.float32)
