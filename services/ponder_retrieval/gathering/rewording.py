"""Finds the documents' own words for those of a question: "terminated" for "sacked"."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ponder.models.embedder import Embedder
from ponder.text import STOP_WORDS, WORD, fold, stem, terms, with_heading, words
from ponder.v1.documents_pb2 import Passage
from ponder.v1.search_pb2 import Usage

_MOST_COMPARED = 160
_PER_WORD = 2
_ALIKE = 0.45


async def reworded(
    text: str, wanted: Sequence[str], nearby: Sequence[Passage], embedder: Embedder, usage: Usage
) -> str:
    """The text, with the closest words of the nearby passages in brackets after each wanted one."""
    asked = set(terms(text))
    prominence: dict[str, float] = defaultdict(float)
    for place, passage in enumerate(nearby):
        for word in dict.fromkeys(words(with_heading(passage))):
            if word.isalpha() and len(word) > 2 and word not in STOP_WORDS:
                prominence[word] += 1 / (4 + place)
    ranked = sorted(prominence, key=lambda word: -prominence[word])
    forms = {stem(word): word for word in reversed(ranked) if stem(word) not in asked}
    theirs = [word for word in ranked if forms.get(stem(word)) == word][:_MOST_COMPARED]
    vectors = await embedder.embed([*wanted, *theirs], usage)
    glosses = {}
    for word, alike in zip(wanted, vectors[: len(wanted)] @ vectors[len(wanted) :].T, strict=True):
        if closest := [theirs[at] for at in np.argsort(-alike)[:_PER_WORD] if alike[at] >= _ALIKE]:
            glosses[word] = f" ({', '.join(closest)})"
    return WORD.sub(lambda word: word[0] + glosses.pop(fold(word[0]), ""), text)
