"""PDFs. Pictures are laid out with its parts too."""

from ponder_retrieval.reading.pdf.reader import read

__all__ = ["read"]
