"""PowerPoint presentations."""

from ponder_retrieval.reading.pptx.reader import read

__all__ = ["read"]
