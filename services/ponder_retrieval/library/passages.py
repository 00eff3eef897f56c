"""Makes a document's passages from nothing but the document as it is stored."""

import hashlib
import json
from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from ponder.conventions.cues import cues_between, place_in_time
from ponder.v1.documents_pb2 import Block, Blocks, Document, Passage
from ponder_retrieval.library.chunking import Chunker


def passages_of(document: Document, version: str, chunker: Chunker) -> list[Passage]:
    """In order. Their ids follow from `version` and where they start."""
    text, outline = document.text, document.outline
    passages = [
        Passage(
            id=hashlib.blake2b(
                json.dumps([version, chunk.start]).encode(), digest_size=12
            ).hexdigest(),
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
            source_type=document.source_type,
            source=document.source or None,
            recording_id=document.recording_id or None,
            metadata=document.metadata or None,
        )
        for chunk in chunker.chunks(document)
    ]
    for passage in passages:
        if outline.HasField("blocks"):
            passage.blocks.CopyFrom(_touched(outline.blocks.values, passage))
        if cues := cues_between(document.cues.values, passage.start, passage.end):
            passage.cues.values.extend(cues)
            place_in_time(passage, cues)
    return passages


def _touched(blocks: Sequence[Block], passage: Passage) -> Blocks:
    first = bisect_right(blocks, passage.start, key=lambda block: block.end)
    return Blocks(values=blocks[first : bisect_left(blocks, passage.end, key=lambda b: b.start)])
