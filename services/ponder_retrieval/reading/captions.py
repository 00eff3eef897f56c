"""Reads WebVTT and SRT captions as running text, with a paragraph for each speaker's turn."""

import html
import re

import webvtt
from webvtt.errors import MalformedCaptionError, MalformedFileError

from ponder.errors import InvalidInput
from ponder.v1.documents_pb2 import SOURCE_TYPE_TRANSCRIPT, Document
from ponder_retrieval.reading.decoding import decode

_SPEAKER = re.compile(r"([^:\n]{1,60}): +")


def read(content: bytes) -> Document:
    written = decode(content).strip()
    kind = "vtt" if written.startswith("WEBVTT") else "srt"
    try:
        captions = webvtt.WebVTT.from_buffer(
            [line.strip() for line in written.split("\n")], kind, strict=True
        ).captions
    except (MalformedFileError, MalformedCaptionError) as error:
        raise InvalidInput(f"It is not valid WebVTT or SRT: {error}") from error
    said = [" ".join(html.unescape(caption.text).split()) for caption in captions]
    # Where few captions open with "Name:", those colons belong to what was said.
    labelled = 2 * sum(bool(_SPEAKER.match(words)) for words in said) > len(said)

    document = Document(source_type=SOURCE_TYPE_TRANSCRIPT)
    text = ""
    previous = None
    for caption, words in zip(captions, said, strict=True):
        speaker = caption.voice or previous
        if labelled and not caption.voice and (label := _SPEAKER.match(words)):
            speaker, words = label[1], words[label.end() :]
        if not words:
            continue
        new_turn = speaker != previous
        if text:
            text += "\n\n" if new_turn else " "
        document.cues.values.add(
            start=len(text),
            start_ms=caption.start_time.in_milliseconds(),
            end_ms=caption.end_time.in_milliseconds(),
            speaker=speaker,
        )
        text += f"{speaker}: {words}" if new_turn else words
        previous = speaker
    document.text = text
    return document
