"""Links recordings and their caption files, which may come and go in any order."""

from collections.abc import AsyncIterator
from datetime import date

from ponder.conventions.recordings import (
    AFTER_A_STEM,
    belong_together,
    is_captions,
    shortest_stem,
)
from ponder.errors import NotFound
from ponder.v1.documents_pb2 import DATE_SOURCE_PROPERTIES, Document
from ponder.v1.viewing_pb2 import GetRecordingRequest, GetRecordingResponse
from ponder_retrieval.catalogue.recordings import Recordings
from ponder_retrieval.catalogue.records import Held
from ponder_retrieval.library.shelf import Shelf

_NO_WORDS_YET = "It has not been transcribed yet. If no job is at it, send it again."
# Captions may run a little past the end, and a recording may go on after the last word.
_OVERRUN_MS, _QUIET_END_MS, _QUIET_END_SHARE = 10_000, 60_000, 0.1


async def beside(recordings: Recordings, collection: str, name: str) -> list[Held]:
    """By name, a recording's caption files, or a caption file's recordings. Videos come first."""
    stem = shortest_stem(name)
    found = await recordings.beginning_with(collection, [stem + each for each in AFTER_A_STEM])
    return sorted(
        (
            each
            for each in found
            if each.file and belong_together(name, each.id)
            if is_captions(each.id) or each.document.HasField("recording")
        ),
        key=lambda each: not each.document.recording.video,
    )


async def captions_for(recordings: Recordings, collection: str, recording: Held) -> Held | None:
    """Those that stand in for its words."""
    for each in await beside(recordings, collection, recording.id):
        if _may_stand_in(each, recording) and await _fit(recordings, collection, each, recording):
            return each
    return None


def _may_stand_in(captions: Held, recording: Held) -> bool:
    """All its readers must be theirs, and an outsider's file must not displace its words."""
    audience, theirs = recording.readers, captions.readers
    if audience is None or audience == theirs:
        return audience == theirs
    return captions.owner == recording.owner and (theirs is None or set(audience) <= set(theirs))


async def _fit(recordings: Recordings, collection: str, captions: Held, recording: Held) -> bool:
    """Programs give every meeting's files the same name, so dates and lengths must agree too."""
    written, heard, is_same_day = captions.document, recording.document, False
    if written.date and heard.date:
        later = (date.fromisoformat(written.date) - date.fromisoformat(heard.date)).days
        # A file may be made long after its meeting, but not before. Time zones differ by a day.
        if later > 1 or (later < -1 and heard.date_source != DATE_SOURCE_PROPERTIES):
            return False
        is_same_day = not later
    if not (length := heard.recording.duration_ms):
        return True
    quiet_end = length - await recordings.last_cue_ms(collection, captions.id)
    longest = length if is_same_day else max(_QUIET_END_MS, _QUIET_END_SHARE * length)
    return -_OVERRUN_MS <= quiet_end <= longest


async def playable(shelf: Shelf, collection: str, held: Held) -> Held | None:
    """The document that has the recording to play with this one, if the caller may read it."""
    if held.document.HasField("recording"):
        return held
    if not (held.file and is_captions(held.id)):
        return None
    recordings = _recordings(shelf)
    for each in await beside(recordings, collection, held.id):
        if shelf.may_read(collection, each) and await _fit(recordings, collection, held, each):
            return each
    return None


async def linked(shelf: Shelf, collection: str, held: Held, document: Document) -> Document:
    """A held document as the caller is shown it, with what there is to play."""
    if played := await playable(shelf, collection, held):
        if played is not held:
            document.recording.CopyFrom(played.document.recording)
        elif not document.passage_count:
            if captions := await captions_for(_recordings(shelf), collection, held):
                document.recording.captions_id = shelf.id_of(captions)
            else:
                document.warnings.values.append(_NO_WORDS_YET)
        document.recording.document_id = shelf.id_of(played)
    return shelf.shown(document, held.owner)


async def play(
    shelf: Shelf, collection: str, held: Held, request: GetRecordingRequest
) -> AsyncIterator[GetRecordingResponse]:
    if not (played := await playable(shelf, collection, held)):
        raise NotFound(f"The document {request.id!r} has no recording.")
    recording = played.document.recording
    start, end, _ = slice(request.start, request.end or None).indices(recording.size)
    yield GetRecordingResponse(recording=recording, start=start, end=max(start, end))
    async for part in _recordings(shelf).content(collection, played.fingerprint or "", start, end):
        yield GetRecordingResponse(content=part)


def _recordings(shelf: Shelf) -> Recordings:
    return shelf.library.catalogue.recordings(shelf.organisation)
