"""Says whether a document is the same as one that is held."""

import hashlib

from ponder.v1.documents_pb2 import Document


def version_of(document: Document) -> str:
    """Its readers change without a new version, and its blocks follow from the rest."""
    same = Document()
    same.CopyFrom(document)
    for name in ("readers", "passage_count", "updated_at"):
        same.ClearField(name)
    same.outline.ClearField("blocks")
    if not same.outline.ByteSize():
        same.ClearField("outline")
    return digest_of(same.SerializeToString(deterministic=True))


def digest_of(*contents: bytes) -> str:
    digest = hashlib.blake2b(digest_size=12)
    for content in contents:
        digest.update(content)
    return digest.hexdigest()
