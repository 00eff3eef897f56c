"""What the formats of mail share. Each turns its file into a standard message first."""

from ponder_retrieval.reading.mail.message import attachments_of, document_of

__all__ = ["attachments_of", "document_of"]
