"""Rich text."""

from ponder_retrieval.reading.rtf.reader import body_of, read

__all__ = ["body_of", "read"]
