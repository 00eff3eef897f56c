"""Word documents."""

from ponder_retrieval.reading.docx.reader import read

__all__ = ["read"]
