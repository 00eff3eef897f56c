"""Finds a document's topics: its own headings or, failing those, where its words change."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import groupby, pairwise

import numpy as np
from lemminflect import getAllLemmas

from ponder.text import WORD, stem, terms
from ponder_evaluation.digest.remarks import Remark

_MOST_TOPICS, _PASSAGES_EACH = 8, 7
_MOST_STEPS = 150  # At which a topic may begin. It bounds the work.
_SHORTEST = 2
_PARTS = set(terms("conclusion discussion notes resolution summary transcript"))
_TITLE_WORDS = 4
_A_PHRASE = 0.5  # The share of a word's uses in which it must have the same neighbour.


def topics_of(remarks: Sequence[Remark]) -> list[tuple[str, list[Remark]]]:
    """Each with its name, for the remarks of one document."""
    headed = [(name, list(own)) for name, own in groupby(remarks, _heading)]
    if max(len(own) for _, own in headed) < 0.6 * len(remarks) or len(remarks) < 30:
        return headed
    passages = [list(own) for _, own in groupby(remarks, lambda remark: remark.passage.id)]
    size = math.ceil(len(passages) / _MOST_STEPS)
    steps = [
        [remark for own in passages[at : at + size] for remark in own]
        for at in range(0, len(passages), size)
    ]
    count = min(_MOST_TOPICS, max(1, round(len(passages) / _PASSAGES_EACH + 0.7)))
    edges = _edges(steps, count)
    topics = [[remark for step in steps[start:end] for remark in step] for start, end in edges]
    if len(topics) == 1:
        return [("", topics[0])]
    spread = Counter(term for step in steps for term in set(_meant(step)))
    speakers = {term for remark in remarks for term in terms(remark.block.speaker)}
    return [(_name(topic, speakers, spread, len(steps)), topic) for topic in topics]


def _heading(remark: Remark) -> str:
    """A topic's "Conclusion" is no topic."""
    names = [name for name in remark.passage.section.split(" > ") if name != remark.passage.title]
    return next((name for name in reversed(names) if set(terms(name)) - _PARTS), "")


def _meant(remarks: Sequence[Remark]) -> list[str]:
    return [term for remark in remarks for term in sorted(remark.meant)]


def _edges(steps: Sequence[Sequence[Remark]], count: int) -> list[tuple[int, int]]:
    """The stretches whose steps point most nearly the same way, as bags of words."""
    held = [Counter(_meant(step)) for step in steps]
    spread = Counter(term for own in held for term in own)
    shared = sorted(term for term, steps_with in spread.items() if steps_with > 1)
    vectors = np.array([[math.sqrt(own[term]) for term in shared] for own in held], np.float32)
    vectors *= np.log(len(steps) / np.array([spread[term] for term in shared], np.float32))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-6
    sums = np.vstack([np.zeros(len(shared)), np.cumsum(vectors, axis=0)])
    products = sums @ sums.T
    lengths = np.diag(products)
    worth = np.sqrt(np.maximum(lengths[:, None] + lengths[None, :] - 2 * products, 0))
    worth[np.tril_indices(len(sums), _SHORTEST - 1)] = -np.inf
    best, starts = worth[0], []
    for _ in range(min(count, len(steps) // _SHORTEST) - 1):
        totals = best[:, None] + worth
        best = totals.max(axis=0)
        starts.append(totals.argmax(axis=0))
    edges = [len(steps)]
    for start in reversed(starts):
        edges.append(int(start[edges[-1]]))
    return list(pairwise([0, *reversed(edges)]))


def _name(topic: Sequence[Remark], speakers: set[str], spread: Counter[str], steps: int) -> str:
    """The words that it uses most and the rest least, as they were said."""
    counts = Counter(term for term in _meant(topic) if term not in speakers and len(term) > 2)
    telling = sorted(counts, key=lambda t: -counts[t] * math.log(1 + steps / spread[t]) ** 2)
    said = [WORD.findall(remark.text) for remark in topic]
    runs = Counter(run for words in said for run in (*zip(words), *pairwise(words)))
    forms = {tuple(stem(w.lower()) for w in run): run for run, _ in reversed(runs.most_common())}
    uses = Counter(tuple(stem(word.lower()) for word in run) for run in runs.elements())
    pairs = [
        key
        for key, _ in uses.most_common()
        if key[1:] and all(t in counts or t.isdigit() for t in key)
    ]
    named: list[tuple[str, ...]] = []
    for term in (term for term in telling if (term,) in forms and _is_thing(*forms[term,])):
        if len(named) < _TITLE_WORDS and not any(term in key for key in named):
            usual = (k for k in pairs if term in k and uses[k] >= max(2, _A_PHRASE * uses[term,]))
            named.append(next(usual, (term,)))
    name = ", ".join(" ".join(forms[key]) for key in named)
    return name[:1].upper() + name[1:]


def _is_thing(word: str) -> bool:
    """A noun, or a word that the lexicon lacks, as it does names."""
    kinds = getAllLemmas(word.lower()).keys()
    return not kinds or ("NOUN" in kinds and not kinds & {"ADJ", "ADV"})
