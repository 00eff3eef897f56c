"""What the files of Office and LibreOffice have in common."""

from ponder_retrieval.reading.office.drawn_text import words_of
from ponder_retrieval.reading.office.elements import attribute
from ponder_retrieval.reading.office.package import Package

__all__ = ["Package", "attribute", "words_of"]
