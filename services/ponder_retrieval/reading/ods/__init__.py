"""OpenDocument spreadsheets."""

from ponder_retrieval.reading.ods.reader import read

__all__ = ["read"]
