"""Turns a file's bytes into documents, with a module for each format.

A document's text is what a person sees on opening its file. What is visible and not read is counted
in the file's outcome, as in `Not read: 2 pictures`. Hidden text is left out without a word, and
struck-out words are left out so that a withdrawn figure is never quoted. A file's extension, in any
letter case, says what it is.
"""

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
