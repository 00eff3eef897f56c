"""What opens a line as a speaker's name or a time would. Most of it proves to be neither."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from ponder.v1.documents_pb2 import BLOCK_KIND_ITEM, BLOCK_KIND_PROSE, Block
from ponder_retrieval.reading.turns.people import Sort, could_be_name, sort_of
from ponder_retrieval.reading.turns.times import CLOCK, SPELLED_OUT, STAMP

Span = tuple[int, int]


class Style(Enum):
    COLON = auto()  # Sam: words
    BOLD = auto()  # **Sam** - words
    BRACKETS = auto()  # [sam] words
    ANGLES = auto()  # <sam> words
    ABOVE = auto()  # Sam  0:03, with the words beneath
    TIME = auto()  # 0:03, with no name
    BREAK = auto()  # What is nobody's words, and so ends a turn.


@dataclass(frozen=True)
class Label:
    style: Style
    name: str
    start: int
    end: int
    line_end: int
    time: str = ""
    until: str = ""
    after_heading: bool = False  # Whether one lies between it and the label before.


# A minus sign is none, nor is the `--` of a broken sentence.
CHANGE_OF_SPEAKER = re.compile(r"(?:>>+|[-–—](?![-–—\d])) *")
_LEAD = r"(?:> ?){0,9}(?:(?:[-*+•◦▪]|\d{1,3}[.)])[ \t]+)?"
_B = r"(?:\*\*|__)?"
_NAME = r"@?(?P<name>[^\W\d_][^:：\n\[\]<>*`=;{}\"“!?]{0,79}?)"
_NICK = r"(?!(?:[abip]|br|li|[ou]l|t[dhr]|div|sub)\W)[@+ ]?(?P<name>[^\W\d_][^\s<>:=]{0,79}?)"
_COLON = rf"{_B}[ -]?(?::{_B}(?:[ \t]+|$)|： ?)"
# A chat's, which runs over days, so that its times are no recording's.
_DAY_AND_TIME = rf"\d{{1,4}}[./-]\d\d?[./-]\d{{1,4}}(?:T|,? ){CLOCK}Z?"
_CLOSING = (
    r"[*_]*(?:Transcribed by http|This (?:editable )?transcript was computer generated"
    r"|(?:Meeting|Transcription) ended after \d|.{0,60} (?:started|stopped) transcription$)"
)
# In the order in which they are tried. Each has a sign, which is far quicker to look for.
_FORMS = [
    (style, sign, re.compile(form if style in (Style.TIME, Style.BREAK) else _LEAD + form))
    for style, sign, form in [
        (Style.BREAK, "closing", _CLOSING),
        (
            Style.ANGLES,
            "angle",
            rf"(?:(?:{STAMP}|\[?{_DAY_AND_TIME}\]?)[ \t]+)?"
            rf"(?:\\?<|&lt;){_NICK}(?:\\?>|&gt;)[ \t]+(?=\S)",
        ),
        (Style.ABOVE, "time", rf"{_B}\\?\[{_NAME}\\?\]{_B} +{STAMP}$"),
        (Style.COLON, "time", rf"{_B}{_NAME}{_B} +{STAMP}{_COLON}"),
        (Style.ABOVE, "time", rf"{_B}{_NAME}{_B}(?: \\?[-–|•·])?{_B}\s+{_B}{STAMP}{_B}$"),
        (Style.ABOVE, "amount", rf"{_NAME} (?P<time>{SPELLED_OUT})$"),
        (Style.COLON, "time", rf"{STAMP}\s+From +{_NAME}(?: +[Tt]o +[^:]{{1,80}})?{_COLON}"),
        (Style.COLON, "colon", rf"{_B}(?:{STAMP}{_B}[ \t]+(?:[-–] )?)?{_B}{_NAME}{_COLON}"),
        (Style.COLON, "time", rf"(?:\[{_DAY_AND_TIME}\]|{_DAY_AND_TIME} -) {_NAME}{_COLON}"),
        (Style.BOLD, "bold", rf"\*\*{_NAME}\*\*(?: +{STAMP})?(?: ?\\?[-–—] *|$)"),
        (Style.ABOVE, "time", rf"{_B}@?{STAMP}{_B}[ \t]+(?:[-–] )?{_B}{_NAME}(?<=[\w)]){_B}$"),
        (Style.BRACKETS, "bracket", rf"(?:{STAMP} +)?{_B}\\?\[{_NAME}\\?\]:?{_B}:?[ \t]+(?=\S)"),
        (Style.ABOVE, "time", rf"{_NAME} +{STAMP}(?: +|(?=[A-Z]))"),  # As a PDF runs them together.
        (Style.TIME, "time", rf"(?P<time>\d{{1,2}}(?::\d\d){{1,2}}){SPELLED_OUT}"),
        (Style.TIME, "time", rf"{_B}{STAMP}{_B}(?:\s+(?:[-–] )?|$)"),
    ]
]
_SIGNS = {
    **dict.fromkeys([f":{digit}" for digit in range(10)], "time"),
    **dict.fromkeys([": ", ":\t", ":*", ":_", ":", "："], "colon"),
    **dict.fromkeys(["> ", ">\t", "&gt;"], "angle"),
    **dict.fromkeys(["] ", "]\t", "]*", "]_", "]"], "bracket"),
    **dict.fromkeys([" second", " minute", " hour"], "amount"),
    **dict.fromkeys(["Transcri", " transcri", " ended after"], "closing"),
    "**": "bold",
}
_SIGN = re.compile("|".join(re.escape(s) + r"(?![(/\w])" * (s in ":]") for s in _SIGNS))
_LONGEST_LABEL = 130
_TIME_AS_HEADING = re.compile(rf"^#+ {_B}{STAMP}{_B}(?: \{{#.*\}})?\s*\Z", re.MULTILINE)
_ONLY_SPELLED_OUT = re.compile(rf"{SPELLED_OUT}(?:{CLOCK})?")
_INITIALS = re.compile(r"[A-Z]{1,3}")
_LINE = re.compile(r"\S(?:.*\S)?")


def labels_in(text: str, blocks: Sequence[Block]) -> list[Label]:
    lines, headed = _lines(text, blocks)
    labels: list[Label] = []
    at, after_heading = 0, False
    while at < len(lines):
        heading = headed.get(lines[at][0], "")
        label, following = _label_from(text, lines, at)
        if heading and (stamp := _TIME_AS_HEADING.search(heading)):
            start, end = lines[at]
            label = label or Label(Style.TIME, "", start, start, end)
            label = replace(label, time=label.time or stamp["time"])
        elif heading:
            after_heading = True
        if label and not (labels and _is_said_beneath(label, labels[-1], text)):
            labels.append(replace(label, after_heading=True) if after_heading else label)
            after_heading = False
        at = following
    return labels


def lines_of(text: str, start: int, end: int) -> Iterator[Span]:
    return (line.span() for line in _LINE.finditer(text, start, end))


def _is_said_beneath(label: Label, above: Label, text: str) -> bool:
    """As "At 10:30" is, under a speaker's name."""
    beneath = label.style is above.style is Style.ABOVE and text[above.end : label.start].isspace()
    return beneath and sort_of(label.name) is not Sort.PERSON


def _lines(text: str, blocks: Sequence[Block]) -> tuple[list[Span], dict[int, str]]:
    """Those of prose and lists and, by where a line starts, any headings just above it."""
    lines: list[Span] = []
    headed, last = {}, 0
    for block in blocks:
        if block.kind in (BLOCK_KIND_PROSE, BLOCK_KIND_ITEM):
            if between := text[last : block.start].strip(" \t\r\n>"):
                headed[block.start] = between
            lines += lines_of(text, block.start, block.end)
        last = block.end
    return lines, headed


def _label_from(text: str, lines: Sequence[Span], at: int) -> tuple[Label | None, int]:
    """One that may take several lines, and the next line that could begin another."""
    label = _on_line(text, *lines[at])
    if label is None:
        return None, at + 1
    ahead = lines[at + 1 : at + 3]
    if label.end < label.line_end or not ahead:
        return label, at + 1
    start, end = ahead[0]
    if label.style is Style.ABOVE:
        return replace(label, start=_start_of_its_repeats(text, lines, at, label.name)), at + 1
    if label.style is not Style.TIME:
        return label, at + 1
    if _ONLY_SPELLED_OUT.fullmatch(text, start, end):
        return replace(label, end=end, line_end=end), at + 2
    if (named := _on_line(text, start, end)) and named.name and not named.time:
        return replace(named, start=label.start, time=label.time, until=label.until), at + 2
    name = text[start:end]
    if label.until and len(ahead) > 1 and could_be_name(name) and name[-1] not in ".?!,":
        words = _on_line(text, *ahead[1])
        if not (words and words.style is Style.TIME):
            return replace(label, style=Style.ABOVE, name=name, end=end, line_end=end), at + 3
    return label, at + 1


def _start_of_its_repeats(text: str, lines: Sequence[Span], at: int, name: str) -> int:
    """Copied from Teams, a label follows the speaker's initials, name and time."""
    above = [text[start:end] for start, end in lines[max(at - 3, 0) : at]]
    if above[-2:-1] != [name] or not _ONLY_SPELLED_OUT.fullmatch(above[-1]):
        return lines[at][0]
    return lines[at - 2 - bool(len(above) == 3 and _INITIALS.fullmatch(above[0]))][0]


def _on_line(text: str, start: int, end: int) -> Label | None:
    if not (marks := _SIGN.findall(text, start, min(end, start + _LONGEST_LABEL))):
        return None
    signs = {_SIGNS[mark] for mark in marks}
    for style, sign, form in _FORMS:
        if sign in signs and (found := form.match(text, start, end)):
            parts = found.groupdict("")
            name = " ".join(parts.get("name", "").replace("\\", "").split())
            if not name or could_be_name(name):
                times = parts.get("time", ""), parts.get("until", "")
                return Label(style, name, start, found.end(), end, *times)
    return None
