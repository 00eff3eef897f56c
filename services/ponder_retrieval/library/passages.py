"""Makes a document's passages from nothing but the document as it is stored."""

import hashlib
import json

from ponder.conventions.cues import blocks_between, cues_between, place_in_speech
from ponder.v1.documents_pb2 import Blocks, Document, Passage
from ponder_retrieval.library.chunking import Chunker


def passages_of(document: Document, version: str, chunker: Chunker) -> list[Passage]:
    """In order. Their ids follow from `version` and where they start."""
    text, outline = document.text, document.outline
    passages = [
        Passage(
            id=passage_id(version, chunk.start),
            document_id=document.id,
            collection=document.collection,
            title=document.title,
            text=text[chunk.start : chunk.end],
            start=chunk.start,
            end=chunk.end,
            page=chunk.part.page or None,
            section=chunk.part.section or None,
            table_header=chunk.table_header or None,
            reference_list=chunk.part.reference_list or None,
            date=chunk.part.date or document.date or None,
            source_type=document.source_type,
            source=document.source or None,
            url=document.url or None,
            recording_id=document.recording_id or None,
            metadata=document.metadata or None,
        )
        for chunk in chunker.chunks(document)
    ]
    for passage in passages:
        span = passage.start, passage.end
        if outline.HasField("blocks"):
            passage.blocks.CopyFrom(Blocks(values=blocks_between(outline.blocks.values, *span)))
        if cues := cues_between(document.cues.values, *span):
            passage.cues.values.extend(cues)
        place_in_speech(passage, document)
    return passages


def passage_id(version: str, *place: str | int) -> str:
    return hashlib.blake2b(json.dumps([version, *place]).encode(), digest_size=12).hexdigest()
