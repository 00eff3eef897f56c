"""Reads WebVTT and SRT captions as running text, with a paragraph for each speaker's turn."""

import html
import re
from collections.abc import Iterator

import webvtt
from webvtt.errors import MalformedCaptionError, MalformedFileError

from ponder.errors import InvalidInput
from ponder.v1.documents_pb2 import SOURCE_TYPE_TRANSCRIPT, Document
from ponder_retrieval.reading.decoding import decode

_SPEAKER = re.compile(r"([^:\n]{1,60}): +")
_TIME = re.compile(r"(?:(\d+):)?(\d{1,2}):(\d{1,2})[.,](\d{1,3})")
_POSITION = re.compile(r"\{\\an\d\}")


def read(content: bytes) -> Document:
    written = decode(content).strip()
    kind = "vtt" if written.startswith("WEBVTT") else "srt"
    try:
        captions = webvtt.WebVTT.from_buffer(_lines(written, kind), kind, strict=True).captions
    except (MalformedFileError, MalformedCaptionError) as error:
        raise InvalidInput(f"It is not valid WebVTT or SRT: {error}") from error
    shown = [html.unescape(_POSITION.sub("", caption.text)) for caption in captions]
    # Automatic captions, which time each word, scroll: each repeats the last line before it.
    said = [" ".join(words.split()) for words in (_unrolled(shown) if "><c>" in written else shown)]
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


def _lines(written: str, kind: str) -> list[str]:
    """As the standard has them: Teams does not pad its times, and YouTube pads its captions."""
    point = "." if kind == "vtt" else ","

    def padded(time: re.Match[str]) -> str:
        return f"{time[1] or 0:0>2}:{time[2]:0>2}:{time[3]:0>2}{point}{time[4]:0<3}"

    lines = re.sub(r"(-->.*\n) +\n(?=.*><c>)", r"\1", written).split("\n")
    return [_TIME.sub(padded, line.strip()) if "-->" in line else line.strip() for line in lines]


def _unrolled(shown: list[str]) -> Iterator[str]:
    last = ""
    for caption in shown:
        lines = caption.splitlines()
        yield " ".join(lines[1:] if lines[:1] == [last] else lines)
        last = lines[-1] if lines else last
