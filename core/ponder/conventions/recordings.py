"""Which caption file belongs to which recording, going by their names."""

import re

from ponder.conventions.formats import format_of, path_of

_COPY = re.compile(r" \(\d+\)$")
# As in `talk.en-GB.vtt`, Zoom's `talk.transcript.vtt`, and `talk.mp4.srt`.
_CAPTIONS_MARK = re.compile(
    r"\.(?:transcript|captions?|cc|sdh|mp[34]|m4a|wav|ogg|flac|mov|webm"
    r"|[a-z]{2}(?:[-_]\w{2,8}){0,2}|eng|deu|ger|fra|fre|spa|ita|por|nld|dut|rus|jpn|kor|zho|chi)$",
    re.IGNORECASE,
)
# As in Zoom's `talk_1920x1080.mp4`.
_RECORDING_MARK = re.compile(r"(?:_(?:gallery|avo|as|gvo))?_\d{3,4}x\d{3,4}$")
# What may follow the stem that two such names share.
AFTER_A_STEM = ". _"


def is_recording(name: str) -> bool:
    return format_of(name) == "recording"


def is_captions(name: str) -> bool:
    return format_of(name) == "captions"


def clock(ms: int, *, padded: bool = False) -> str:
    """`4:05` or `1:04:05`. Padded, `00:04:05`, it is not taken for a time of day."""
    minutes, seconds = divmod(ms // 1000, 60)
    hours, minutes = divmod(minutes, 60)
    if padded:
        return f"{hours:02}:{minutes:02}:{seconds:02}"
    return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"


def belong_together(one: str, other: str) -> bool:
    """Two that were both kept as a second of their name, as `talk (2).mp4`, still do."""
    kinds = {format_of(one), format_of(other)}
    return kinds == {"recording", "captions"} and not set(_stems(one)).isdisjoint(_stems(other))


def shortest_stem(name: str) -> str:
    """With its folder. The name of whatever belongs with it begins so."""
    return _COPY.sub("", _stems(name)[-1])


def _stems(name: str) -> list[str]:
    stem = name.removesuffix(path_of(name).suffix)
    copy = found[0] if (found := _COPY.search(stem)) else ""
    mark, stems = _RECORDING_MARK if is_recording(name) else _CAPTIONS_MARK, [stem]
    stem = stem.removesuffix(copy)
    while stem != (stem := mark.sub("", stem)):
        stems.append(stem + copy)
    return stems
