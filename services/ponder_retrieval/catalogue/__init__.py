"""The record of documents, their passages and the jobs that write them.

Whatever it lacks does not exist. All that replicas must agree on is here, and each method that
writes is one transaction.

A job *reserves* passage ids, puts them in the index, and *switches* to them. An id that may be in
the index, is not current and has no running job is a *leftover*. Only leftovers are ever removed
from the index, so a repair cannot harm a write under way, and has no need to scan.
"""

from ponder_retrieval.catalogue.generations import IndexRecord
from ponder_retrieval.catalogue.protocol import Catalogue

__all__ = ["Catalogue", "IndexRecord"]
