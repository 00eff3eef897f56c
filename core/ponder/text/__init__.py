"""Cuts text into words, terms, sentences and names, the same way in every service."""

from ponder.text.headings import heading_of, label, nearest_heading, with_heading
from ponder.text.spans import STRUCK_OUT, names, sentences
from ponder.text.vocabulary import (
    STOP_WORDS,
    WORD,
    contains,
    fold,
    index_terms,
    letters,
    stem,
    stems,
    terms,
    words,
)

__all__ = [
    "STOP_WORDS",
    "STRUCK_OUT",
    "WORD",
    "contains",
    "fold",
    "heading_of",
    "index_terms",
    "label",
    "letters",
    "names",
    "nearest_heading",
    "sentences",
    "stem",
    "stems",
    "terms",
    "with_heading",
    "words",
]
