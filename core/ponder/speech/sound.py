"""Decodes a recording's sound bit by bit, with the FFmpeg that PyAV carries."""

from collections.abc import Iterator
from typing import IO, Self

import av
import numpy as np
from numpy.typing import NDArray

from ponder.conventions.recordings import clock
from ponder.errors import InvalidInput

RATE = 16_000
MAX_HOURS = 24
"""The hours of one recording."""
Samples = NDArray[np.float32]

# By FFmpeg's name for a container, its media type as audio and as video. Only these are opened:
# a playlist that was called `talk.mp3` would have FFmpeg read other files.
_CONTAINERS = {
    "mp3": ("audio/mpeg", "audio/mpeg"),
    "aac": ("audio/aac", "audio/aac"),
    "wav": ("audio/wav", "audio/wav"),
    "flac": ("audio/flac", "audio/flac"),
    "ogg": ("audio/ogg", "video/ogg"),
    "mov": ("audio/mp4", "video/mp4"),
    "matroska": ("audio/webm", "video/webm"),
}
_BROKEN = "It is broken, cut short or not really a recording. Save or download it again."
_TOO_LONG = f"It is over the limit of {MAX_HOURS} hours for one recording. Split it."
# A smaller jump between two packets' times is only their rounding.
_LEAST_GAP = RATE // 4
_AUDIBLE = 0.001


class Sound:
    """Raises InvalidInput, naming the cause, for a file that has none to give."""

    def __init__(self, file: IO[bytes]) -> None:
        if not file.seek(0, 2):
            raise InvalidInput("It is empty.")
        file.seek(0)
        try:
            self._container = av.open(
                file,
                "r",
                container_options={"format_whitelist": ",".join(_CONTAINERS)},
                metadata_errors="ignore",
            )
        except (av.FFmpegError, OSError, ValueError):
            raise InvalidInput(_BROKEN) from None
        container = self._container
        # A cover picture is a video stream too.
        self.is_video = any(
            not stream.disposition & stream.disposition.attached_pic
            for stream in container.streams.video
        )
        self.media_type = _CONTAINERS[container.format.name.partition(",")[0]][self.is_video]
        self.tags = {name.lower(): value for name, value in container.metadata.items()}
        # As the file states it. A browser's own recordings state none, and bare AAC's is a guess.
        stated = 0 if container.format.name == "aac" else container.duration or 0
        self.duration_ms = max(0, stated) * 1000 // av.time_base
        self.is_silent = True
        self._decoded = self._damaged = 0
        if reason := self._why_unusable():
            container.close()
            raise InvalidInput(reason)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._container.close()

    @property
    def decoded_ms(self) -> int:
        return self._decoded * 1000 // RATE

    def samples(self) -> Iterator[Samples]:
        """In one channel at `RATE`. Gaps are filled with silence, so that times are a player's."""
        origin = (self._container.start_time or 0) / av.time_base
        resampler, shape = None, None
        for frame in self._frames():
            if shape != (shape := (frame.format.name, frame.layout.name, frame.sample_rate)):
                resampler = av.AudioResampler("flt", "mono", RATE)
            assert resampler
            due = 0 if frame.time is None else round((frame.time - origin) * RATE)
            if _LEAST_GAP < due - self._decoded < MAX_HOURS * 3600 * RATE:
                while self._decoded < due:
                    yield self._counted(np.zeros(min(RATE, due - self._decoded), np.float32))
            for resampled in resampler.resample(frame):
                yield self._counted(np.nan_to_num(resampled.to_ndarray()[0]).astype(np.float32))
        if not self._decoded:
            raise InvalidInput(_BROKEN if self._damaged else "Its sound track is empty.")

    def warnings(self) -> list[str]:
        """Once it has been decoded."""
        found = []
        if (tracks := len(self._container.streams.audio)) > 1:
            found.append(f"Not heard: all but the first of its {tracks} sound tracks.")
        # Some files' lengths are only estimates.
        if self.decoded_ms < 0.9 * self.duration_ms - 1000:
            heard, stated = clock(self.decoded_ms), clock(self.duration_ms)
            found.append(f"Its sound stops at {heard} of {stated}. The file may be cut short.")
        elif self._damaged > 1:
            found.append("Some of its sound is damaged, and was not heard.")
        return found

    def _why_unusable(self) -> str | None:
        if not (tracks := self._container.streams.audio):
            return "It is a video with no sound track." if self.is_video else _BROKEN
        if tracks[0].codec_context is None:
            return "Its sound is in a format that Ponder cannot decode. Save it as .mp3 or .m4a."
        return _TOO_LONG if self.duration_ms > MAX_HOURS * 3_600_000 else None

    def _frames(self) -> Iterator[av.AudioFrame]:
        try:
            for packet in self._container.demux(self._container.streams.audio[0]):
                try:
                    yield from packet.decode()
                except av.FFmpegError:
                    self._damaged += 1
        except av.FFmpegError:
            self._damaged += 2

    def _counted(self, samples: Samples) -> Samples:
        self._decoded += len(samples)
        if self._decoded > MAX_HOURS * 3600 * RATE:
            raise InvalidInput(_TOO_LONG)
        self.is_silent = self.is_silent and not (np.abs(samples) > _AUDIBLE).any()
        return samples
