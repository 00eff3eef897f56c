"""Checks an answer against the words that it cites."""
