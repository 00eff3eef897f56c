"""Web pages. Mail and books are read with its parts too."""

from ponder_retrieval.reading.html.reader import read

__all__ = ["read"]
