"""Reads a message as Outlook saves it. Either kind of message turns up under either extension.

Outlook does not mark quoted history, so answers that were typed inside it are kept only where the
reply points to them, as with "see below".
"""

from ponder_retrieval.reading.eml import members, read

__all__ = ["members", "read"]
