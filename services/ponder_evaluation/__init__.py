"""Judges passages, sub-queries and answers."""
