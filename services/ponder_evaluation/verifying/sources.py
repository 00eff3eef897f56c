"""The sentences that a claim cites, and which of them it draws on."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from ponder.conventions.days import written
from ponder.text import sentences
from ponder.v1.answer_pb2 import Citation, Excerpt
from ponder_evaluation.verifying.tokens import Kind, Token, tokens_of

_ROOT_LETTERS = 5


@dataclass(frozen=True)
class Sentence:
    excerpt: Excerpt
    tokens: list[Token]
    roots: frozenset[str]


class Source:
    def __init__(self, citation: Citation) -> None:
        quote = citation.quote
        # A passage rarely repeats what its document is about, or who is speaking and when.
        day = written(citation.date) if citation.date else ""
        self.heading = tokens_of(
            f": {citation.title}: {citation.section}: {citation.speaker}: {day}"
        )
        self.sentences = []
        for start, end in sentences(quote):
            tokens = tokens_of(quote[start:end])
            excerpt = Excerpt(
                citation=citation.number,
                quote=quote[start:end],
                start=citation.start + start,
                end=citation.start + end,
            )
            self.sentences.append(Sentence(excerpt, tokens, roots_of(tokens)))
        self.tokens = [*self.heading, *(t for each in self.sentences for t in each.tokens)]


def roots_of(tokens: Iterable[Token]) -> frozenset[str]:
    """Looser than stems, so that "directed" meets "director", and "Italy" "Italian"."""
    return frozenset(root_of(token) for token in tokens if token.has_meaning)


def root_of(token: Token) -> str:
    return token.key if token.kind is Kind.NUMBER else token.key[:_ROOT_LETTERS]


def drawn_on(claim: Sequence[Token], sources: Sequence[Source]) -> list[Sentence]:
    """The fewest sentences that account for the claim, the closest first."""
    every = [sentence for source in sources for sentence in source.sentences]
    spread = Counter(root for sentence in every for root in sentence.roots)
    wanted = roots_of(claim)
    pairs = _pairs(claim)
    titled = roots_of(token for source in sources for token in source.heading)
    particulars = roots_of(token for token in claim if token.is_particular) - titled

    def gain(sentence: Sentence, roots: frozenset[str]) -> tuple[float, int]:
        new = sum(spread[root] ** -0.5 for root in sorted(sentence.roots & roots))
        phrasing = len(pairs & _pairs(sentence.tokens)) if roots == wanted else 0
        return new + phrasing / 4, len(sentence.roots & wanted)

    chosen: list[Sentence] = []
    unexplained = wanted
    while every:
        best = max(every, key=lambda sentence: gain(sentence, unexplained))
        new = best.roots & unexplained
        if not new:
            break
        # One more ordinary word in common is no more than chance.
        if not chosen or len(new) > 1 or new & particulars:
            chosen.append(best)
        unexplained -= new
    return chosen


def _pairs(tokens: Sequence[Token]) -> set[tuple[str, str]]:
    keys = [token.key for token in tokens]
    return set(pairwise(keys))
