"""Workbooks of Excel 2007 or later."""

from ponder_retrieval.reading.xlsx.reader import read

__all__ = ["read"]
