"""What a reader does: it says which words of a text answer a question, and how surely."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from ponder.v1.search_pb2 import Usage

# Stands for a character that a reader has no token for, and so cannot write.
UNWRITTEN = "\ufffd"


class Phrase(NamedTuple):
    text: str  # Empty if the reader has none to offer.
    margin: float  # Log-odds against the text holding no answer.
    certainty: float = 0.0  # The log of the chance of just these words, from one that generates.


class Reader(Protocol):
    name: str

    async def read(self, pairs: Sequence[tuple[str, str]], usage: Usage) -> list[list[Phrase]]:
        """For each (question, text), what may answer it, the best first."""
