"""Sorts questions into topics, by what they mean."""

import asyncio
from collections.abc import Sequence

import numpy as np

from ponder.calls import require_admin
from ponder.conventions.questions import MAX_QUERY_CHARACTERS, MOST_GROUPED, check_range
from ponder.models.embedder import Embedder
from ponder.models.encoder import Floats
from ponder.models.queue import Priority
from ponder.v1.gathering_pb2 import GroupQuestionsResponse, QuestionGroup
from ponder.v1.search_pb2 import Usage

# The least mean cosine between the questions of two groups that are one topic. On everyday
# questions, 0.35 joins strangers, and 0.5 joins little but rewordings.
ALIKE = 0.4


async def group_questions(texts: Sequence[str], embedder: Embedder) -> GroupQuestionsResponse:
    require_admin("group questions")
    check_range("texts", len(texts), 1, MOST_GROUPED)
    texts = [text[:MAX_QUERY_CHARACTERS] for text in texts]
    # They are compared with each other, and must hold up nobody's question.
    vectors = await embedder.embed(texts, Usage(), Priority.INGESTION)
    groups = await asyncio.to_thread(_linked, vectors)
    return GroupQuestionsResponse(
        groups=[QuestionGroup(places=_by_typicality(group, vectors)) for group in groups]
    )


def _linked(vectors: Floats) -> list[list[int]]:
    """Average linkage, by a chain of nearest neighbours, which takes quadratic time."""
    likeness = (vectors @ vectors.T).astype(np.float64)
    np.fill_diagonal(likeness, -np.inf)
    growing = {place: [place] for place in range(len(vectors))}
    whole: list[list[int]] = []
    chain: list[int] = []
    while growing:
        chain = chain or [next(iter(growing))]
        last = chain[-1]
        nearest = int(likeness[last].argmax())
        if likeness[last, nearest] < ALIKE:  # No later merge can bring anything nearer.
            whole.append(growing.pop(chain.pop()))
        elif nearest in chain:
            sizes = [len(growing[nearest]), len(growing[last])]
            merged = np.average(likeness[[nearest, last]], axis=0, weights=sizes)
            likeness[nearest] = likeness[:, nearest] = merged
            growing[nearest] += growing.pop(last)
            del chain[chain.index(nearest) :]
        else:
            chain.append(nearest)
            continue
        likeness[last] = likeness[:, last] = -np.inf
    return whole


def _by_typicality(group: list[int], vectors: Floats) -> list[int]:
    """Of two that are as typical, as the two of a pair are, the earlier comes first."""
    centre = vectors[group].mean(axis=0)
    return sorted(group, key=lambda place: (-round(float(vectors[place] @ centre), 4), place))
