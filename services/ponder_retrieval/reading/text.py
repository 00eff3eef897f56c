"""Reads plain text, which is kept as it is."""

from ponder.v1.documents_pb2 import Document
from ponder_retrieval.reading.decoding import decode


def read(content: bytes) -> Document:
    return Document(text=decode(content))
