"""WebVTT, SRT and SBV captions."""

from ponder_retrieval.reading.captions.reader import read

__all__ = ["read"]
