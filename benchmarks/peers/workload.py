"""The documents and questions that every system gets."""

import asyncio
import json
import random
from dataclasses import dataclass
from pathlib import Path

from ponder.models import Models
from ponder.settings import Settings
from ponder.text import with_heading
from ponder.v1.documents_pb2 import Document
from ponder_cli.commands.evaluation import beir
from ponder_retrieval.library.chunking import Chunker
from ponder_retrieval.library.passages import passages_of
from ponder_retrieval.reading import read_file


@dataclass(frozen=True)
class Batch:
    """Ponder is sent the file and cuts it itself. The peers are spared that, and get its passages.

    So the models of every system read the very same texts.
    """

    file: bytes
    passages: list[dict[str, str]]


@dataclass(frozen=True)
class Workload:
    batches: list[Batch]
    cases: list[beir.Case]

    @classmethod
    def read(cls, folder: Path, batches: int, questions: int, most: int | None) -> "Workload":
        """Of at most so many documents, which include those that the questions need."""
        answerable = [c for c in beir.read_cases(folder, beir.choose_split(folder, None)) if c.gold]
        cases = random.Random(0).sample(answerable, min(questions, len(answerable)))
        gold = {document for case in cases for document in case.gold}
        corpus = beir.read_corpus(folder, blank_titles=False)
        documents = sorted(corpus, key=lambda document: document["_id"] not in gold)[:most]
        chunker = asyncio.run(_chunker())
        return cls([_batch(documents[at::batches], chunker) for at in range(batches)], cases)

    @property
    def passage_count(self) -> int:
        return sum(len(batch.passages) for batch in self.batches)


async def _chunker() -> Chunker:
    embedder = await Models(Settings.model_construct()).embedder()
    return Chunker(embedder.count_tokens, embedder.max_tokens)


def _batch(documents: list[dict[str, str]], chunker: Chunker) -> Batch:
    file = "\n".join(map(json.dumps, documents)).encode()
    passages = [
        {"id": passage.id, "document": document.id, "text": with_heading(passage)}
        for document in read_file("corpus.jsonl", file)
        if isinstance(document, Document)
        for passage in passages_of(document, document.id, chunker)
    ]
    return Batch(file, passages)
