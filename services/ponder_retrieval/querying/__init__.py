"""Reads a question as a query over tables: links its words, lists what fits, and ranks that."""
