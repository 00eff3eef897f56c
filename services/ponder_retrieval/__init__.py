"""Owns documents: reads, chunks, indexes, searches and follows links."""
