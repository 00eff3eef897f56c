"""Reads source code, which is kept as it is."""

from ponder.v1.documents_pb2 import Document, Outline, Part
from ponder_retrieval.reading.decoding import decode


def read(content: bytes) -> Document:
    text = decode(content)
    return Document(text=text, outline=Outline(parts=[Part(end=len(text), source_code=True)]))
