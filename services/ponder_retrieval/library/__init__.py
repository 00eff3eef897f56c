"""An organisation's documents: kept in the catalogue and the index, and shown to each caller."""

from ponder_retrieval.library.library import Embedded, Library

__all__ = ["Embedded", "Library"]
