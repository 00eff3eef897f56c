"""Turns a file's bytes into documents, with a module for each format."""

from ponder_retrieval.reading.checking import NO_WORDS, Read, checked, completed, failure, skipped
from ponder_retrieval.reading.files import READING, abilities, read_file, read_original

__all__ = [
    "NO_WORDS",
    "READING",
    "Read",
    "abilities",
    "checked",
    "completed",
    "failure",
    "read_file",
    "read_original",
    "skipped",
]
