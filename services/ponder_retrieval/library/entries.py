"""What the index is told of a passage."""

from ponder.text import index_terms, with_heading
from ponder.v1.documents_pb2 import Passage
from ponder_retrieval.index import Entry, Vector
from ponder_retrieval.library.filters import tags_of
from ponder_retrieval.library.subjects import subjects_of


def entry_of(passage: Passage, opens: bool, vector: Vector) -> Entry:
    terms, subjects = index_terms(with_heading(passage)), list(subjects_of(passage))
    return Entry(passage.id, terms, subjects, opens, tags_of(passage), vector)
