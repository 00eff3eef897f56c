"""Corpus profiles, read the same way by the planners and by retrieval."""

from ponder.profiles.checking import check_profile
from ponder.profiles.matching import glossed, keys_of, only_refers, other_terms, references_in

__all__ = ["check_profile", "glossed", "keys_of", "only_refers", "other_terms", "references_in"]
