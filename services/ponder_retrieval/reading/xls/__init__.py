"""Workbooks of Excel 2003 or earlier."""

from ponder_retrieval.reading.xls.reader import read

__all__ = ["read"]
