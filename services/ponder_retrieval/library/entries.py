"""What the index is told of a passage."""

from ponder.text import index_terms, with_heading
from ponder_retrieval.catalogue.records import Filed
from ponder_retrieval.index import Entry, Vector
from ponder_retrieval.library.filters import tags_of
from ponder_retrieval.library.subjects import subjects_of


def entry_of(filed: Filed, vector: Vector) -> Entry:
    passage, opens, _, readers = filed
    terms, subjects = index_terms(with_heading(passage)), list(subjects_of(passage))
    return Entry(passage.id, terms, subjects, opens, tags_of(passage, readers), vector)
