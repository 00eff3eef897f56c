"""Where a sentence has a name, a number or a month, and what stands around it there."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ponder_evaluation.verifying.sources import root_of
from ponder_evaluation.verifying.tokens import Kind, Token

_REACH = 6
_DECAY = 0.75
_FILLER_WEIGHT = 0.5


@dataclass(frozen=True)
class Mention:
    """A number, a month, a pronoun or the words of one name, in its sentence."""

    sentence: Sequence[Token]
    start: int
    end: int

    @property
    def tokens(self) -> Sequence[Token]:
        return self.sentence[self.start : self.end]

    @property
    def kind(self) -> Kind:
        return self.sentence[self.start].kind

    @property
    def keys(self) -> set[str]:
        return {token.key for token in self.tokens}

    @property
    def text(self) -> str:
        return " ".join(token.text for token in self.tokens)

    @property
    def initials(self) -> str:
        return "".join(token.key[0] for token in self.tokens)

    def sides(self, *, asides: bool = True) -> tuple[list[Token], list[Token]]:
        """What stands before it and after it, the nearest first."""
        before, after = self.sentence[: self.start][::-1], self.sentence[self.end :]
        return _nearest(before, "()" if not asides else ""), _nearest(
            after, ")(" if not asides else ""
        )

    def fit(self, found: "Mention") -> float:
        """How far the two have the same words around them. A claim may leave brackets out."""
        return max(_likeness(self.sides(), found.sides(asides=asides)) for asides in (True, False))


def mentions_in(sentence: Sequence[Token]) -> Iterator[Mention]:
    start = 0
    for at, token in enumerate(sentence):
        following = sentence[at + 1].kind if at + 1 < len(sentence) else None
        if not (token.kind is following is Kind.NAME):
            if token.is_particular:
                yield Mention(sentence, start, at + 1)
            start = at + 1


def _nearest(tokens: Sequence[Token], brackets: str) -> list[Token]:
    """`brackets` are those that end and begin an aside, as they are met from this side."""
    kept: list[Token] = []
    in_aside = False
    for token in tokens:
        if token.kind is Kind.BREAK:
            in_aside = bool(brackets.index(token.key)) if token.key in brackets else in_aside
        elif not in_aside:
            kept.append(token)
            if len(kept) == _REACH:
                break
    return kept


def _likeness(mine: Sequence[list[Token]], theirs: Sequence[list[Token]]) -> float:
    """Near words count for most, and a word that has changed sides for half."""
    total = 0.0
    for side, words in enumerate(mine):
        if not words and not theirs[side]:
            total += _FILLER_WEIGHT
        for distance, word in enumerate(words):
            nearness = [
                _DECAY ** max(distance, at) * (1 if other_side == side else word.has_meaning / 2)
                for other_side, others in enumerate(theirs)
                for at, other in enumerate(others)
                if root_of(other) == root_of(word) and (word.has_meaning or at == distance)
            ]
            total += max(nearness, default=0) * (1 if word.has_meaning else _FILLER_WEIGHT)
    return total
