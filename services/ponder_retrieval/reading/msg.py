"""Reads a message as Outlook saves it. Either kind of message turns up under either extension."""

from ponder_retrieval.reading.eml import members, read

__all__ = ["members", "read"]
