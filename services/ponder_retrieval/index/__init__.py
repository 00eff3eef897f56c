"""The index: derived from the catalogue, and asked only what any search engine can answer."""

from ponder_retrieval.index.protocol import Clearance, Entry, Index, Scope, Scored, Vector

__all__ = ["Clearance", "Entry", "Index", "Scope", "Scored", "Vector"]
