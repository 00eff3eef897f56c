"""Reads WebVTT, SRT and SBV captions as running text, with a paragraph for each speaker's turn.

A speaker is `<v Name>`, `Name:` or a line `(Name)`. A dash or `>>` begins an unnamed speaker's
turn. Captions that scroll are read once.
"""

from ponder.v1.documents_pb2 import SOURCE_TYPE_TRANSCRIPT, Document
from ponder_retrieval.reading.captions.parsing import parse
from ponder_retrieval.reading.captions.scrolling import unrolled
from ponder_retrieval.reading.captions.speakers import speeches_of
from ponder_retrieval.reading.decoding import decode


def read(content: bytes) -> Document:
    captions, struck = parse(decode(content))
    document = Document(source_type=SOURCE_TYPE_TRANSCRIPT)
    if struck:
        document.warnings.values.append(
            f"Not read: {struck} struck-out passage{'s' * (struck > 1)}."
        )
    pieces: list[str] = []
    length = 0
    for speech in speeches_of(unrolled(captions)):
        gap = "" if not pieces else "\n\n" if speech.opens_turn else " "
        name = f"{speech.speaker}: " if speech.opens_turn and speech.speaker else ""
        document.cues.values.add(
            start=length + len(gap),
            start_ms=speech.caption.start_ms,
            end_ms=speech.caption.end_ms,
            speaker=speech.speaker or None,
        )
        pieces.append(gap + name + " ".join(speech.lines))
        length += len(pieces[-1])
    document.text = "".join(pieces)
    return document
