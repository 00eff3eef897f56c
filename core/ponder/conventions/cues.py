"""Places a stretch of a transcript in its recording."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from ponder.v1.answer_pb2 import Citation
from ponder.v1.documents_pb2 import Cue, Passage


def cues_between(cues: Sequence[Cue], start: int, end: int) -> Sequence[Cue]:
    first = max(0, bisect_right(cues, start, key=lambda cue: cue.start) - 1)
    return cues[first : bisect_left(cues, end, key=lambda cue: cue.start)]


def place_in_time(stretch: Passage | Citation, cues: Sequence[Cue]) -> None:
    stretch.start_ms, stretch.end_ms = cues[0].start_ms, cues[-1].end_ms
    if speakers := ", ".join(dict.fromkeys(cue.speaker for cue in cues if cue.speaker)):
        stretch.speaker = speakers
