"""reStructuredText."""

from ponder_retrieval.reading.rst.reader import read

__all__ = ["read"]
