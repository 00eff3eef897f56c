"""Lays out what was heard in a recording: a paragraph at each pause, and a cue for each clause.

Whisper hears the first sound track, and only what sounds like a voice, though a song's words may be
written down. It names no speakers. A file that is broken, silent or has no speech fails and says
which, and one that is cut short gives what it has.

A caption file beside it is used instead, whichever comes first: `talk.mp4` and Zoom's
`talk_1920x1080.mp4` go with `talk.vtt`, `talk.en.srt` and `talk.transcript.vtt`. Their dates and
lengths must agree, and the captions must not have fewer readers. If you delete the captions, send
the recording again.

The same bytes are never transcribed twice, so to use another model or glossary, delete the document
first. After a crash, the server carries on from the last half minute. A recording that replaces
another is transcribed first, so the earlier one stays whole if that fails, but after a crash it
must be sent again.
"""

from collections.abc import Sequence
from typing import IO

from ponder.conventions.formats import path_of
from ponder.v1.documents_pb2 import SOURCE_TYPE_TRANSCRIPT, Document
from ponder.v1.speech_pb2 import SpokenWord, Stretch
from ponder_retrieval.reading.checking import completed
from ponder_retrieval.reading.dating import add_dates
from ponder_retrieval.reading.dating.properties import with_noted_date
from ponder_retrieval.reading.decoding import storable

_STOPS, _QUESTION_MARKS, _COMMAS = tuple(".!?。！？।"), tuple("?？"), tuple(",;:，、；")
_CLOSERS = "\"'”’)"
# After a sentence, the longer the paragraph has grown, the shorter the pause that ends it.
_PAUSE_MS, _LONG_PAUSE_MS, _BREATH_MS = 700, 3000, 400
_LONG_PARAGRAPH = 600
_LONGEST_CUE_MS = 5000


def described(file: IO[bytes], document_id: str, source: str) -> Document:
    """With no text yet. Raises InvalidInput if it has no sound to hear."""
    from ponder.speech.sound import Sound

    stem = path_of(document_id).stem
    document = Document(id=document_id, source=source, title=stem, recording_id=stem)
    document.source_type, recording = SOURCE_TYPE_TRANSCRIPT, document.recording
    with Sound(file) as sound:
        recording.media_type, recording.video = sound.media_type, sound.is_video
        recording.duration_ms = sound.duration_ms
        # Editing a video changes the second.
        noted = ("com.apple.quicktime.creationdate", "creation_time", "date")
        with_noted_date(document, map(sound.tags.get, noted))
    recording.size = file.seek(0, 2)
    add_dates(document)
    return document


def is_whole(heard: Sequence[Stretch]) -> bool:
    return bool(heard) and heard[-1].is_last


def with_words(recording: Document, heard: Sequence[Stretch]) -> Document:
    """A copy of it that says what was heard, or nothing unless that is whole."""
    document = Document()
    document.CopyFrom(recording)
    for name in ("text", "cues", "outline", "warnings", "passage_count"):
        document.ClearField(name)
    if is_whole(heard):
        if not (recording.recording.video and recording.recording.duration_ms):
            document.recording.duration_ms = heard[-1].end_ms
        if warnings := heard[-1].warnings:
            document.warnings.values.extend(warnings)
        _write(document, [word for stretch in heard for word in stretch.words])
        completed(document)
    return document


def _write(document: Document, words: Sequence[SpokenWord]) -> None:
    pieces: list[str] = []
    cues, length, paragraph_start, before = document.cues.values, 0, 0, ""
    for word in words:
        if not (said := " ".join(storable(word.text).split())):
            continue
        pause = word.start_ms - cues[-1].end_ms if cues else 0
        gap = " " if cues and word.text[0].isspace() else ""
        if cues and pause >= _pause_after(before, length - paragraph_start):
            gap, paragraph_start = "\n\n", length
        if (
            not cues
            or before.endswith((*_STOPS, *_COMMAS))
            or pause >= _BREATH_MS
            or word.end_ms - cues[-1].start_ms > _LONGEST_CUE_MS
        ):
            start_ms = max(word.start_ms, cues[-1].start_ms if cues else 0)
            cues.add(start=length + len(gap), start_ms=start_ms, end_ms=start_ms)
        cues[-1].end_ms = max(cues[-1].end_ms, word.end_ms)
        pieces.append(gap + said)
        length, before = length + len(pieces[-1]), said.rstrip(_CLOSERS)
    document.text = "".join(pieces)


def _pause_after(word: str, paragraph: int) -> float:
    """The least that ends a paragraph of so many characters. A reply may follow a question."""
    if not word.endswith(_STOPS):
        return _LONG_PAUSE_MS if paragraph < 1.5 * _LONG_PARAGRAPH else _BREATH_MS
    pause = _BREATH_MS if word.endswith(_QUESTION_MARKS) else _PAUSE_MS
    return pause * (1 - paragraph / _LONG_PARAGRAPH)
