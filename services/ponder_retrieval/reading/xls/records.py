"""Finds what xlrd passes over among a workbook's records: text boxes, charts and filters."""

import struct
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import islice

_WORKSHEET, _CHART_SHEET = 0, 2
_COMMENT = 0x19
_UNREAD = {5: "chart", 8: "picture", 0x0B: "check box state", 0x0C: "option button state"}
_EMPTY_RESULT = b"\3\0\0\0\0\0\xff\xff"


class _Record(IntEnum):
    FORMULA = 0x06
    END = 0x0A
    PASSWORD = 0x2F
    CONTINUED = 0x3C
    OBJECT = 0x5D
    SHEET = 0x85
    FILTERED = 0x9B
    STRINGS = 0xFC
    STRING_CELL = 0xFD
    OBJECT_TEXT = 0x1B6
    START = 0x809


@dataclass
class Extras:
    text_boxes: list[str] = field(default_factory=list)
    unread: Counter[str] = field(default_factory=Counter)
    is_filtered: bool = False


def _records(workbook: bytes, at: int = 0) -> Iterator[tuple[int, int, bytes]]:
    """Where each starts, its kind, and its data."""
    while at + 4 <= len(workbook):
        kind, size = struct.unpack_from("<HH", workbook, at)
        yield at, kind, workbook[at + 4 : at + 4 + size]
        at += 4 + size


def is_encrypted(workbook: bytes) -> bool:
    return any(kind == _Record.PASSWORD for _, kind, _ in islice(_records(workbook), 4))


class Survey:
    def __init__(self, workbook: bytes) -> None:
        self.chart_sheets = 0
        self._workbook = workbook
        self._starts: list[int] = []  # Of the worksheets, in the order of their tabs.
        self._extras: defaultdict[int, Extras] = defaultdict(Extras)
        self._results: set[bool] = set()  # Whether each formula has one.
        self._strings_at, self._strings_used = 0, 0
        self._walk()

    @property
    def lacks_results(self) -> bool:
        """Libraries that cannot compute save empty text for every formula."""
        return self._results == {False}

    def extras_of(self, sheet: int) -> Extras:
        return self._extras[self._starts[sheet]] if sheet < len(self._starts) else Extras()

    def mended(self) -> bytes:
        """Exporters miscount the strings that they list. Excel does not mind, and xlrd does."""
        if not self._strings_at:
            return self._workbook
        at = self._strings_at + 8
        return (
            self._workbook[:at] + struct.pack("<I", self._strings_used) + self._workbook[at + 4 :]
        )

    def _walk(self) -> None:
        extras, depth, shape = Extras(), 0, 0
        for at, kind, data in _records(self._workbook):
            match kind:
                case _Record.STRING_CELL:
                    self._strings_used = max(self._strings_used, _number(data[6:10]) + 1)
                case _Record.FORMULA:
                    self._results.add(data[6:14] != _EMPTY_RESULT)
                case _Record.START:
                    extras, depth = extras if depth else self._extras[at], depth + 1
                case _Record.END:
                    depth = max(depth - 1, 0)
                case _Record.STRINGS:
                    self._strings_at = at
                case _Record.SHEET if len(data) > 5:
                    self._starts += [_number(data[:4])] * (data[5] == _WORKSHEET)
                    self.chart_sheets += data[5] == _CHART_SHEET and not data[4]
                case _Record.FILTERED:
                    extras.is_filtered = True
                case _Record.OBJECT:
                    shape = _number(data[4:6])
                    extras.unread.update([_UNREAD[shape]] if shape in _UNREAD else [])
                case _Record.OBJECT_TEXT if shape != _COMMENT:
                    extras.text_boxes.append(self._text(at + 4 + len(data), _number(data[10:12])))

    def _text(self, at: int, length: int) -> str:
        text = ""
        for _, kind, data in _records(self._workbook, at):
            if kind != _Record.CONTINUED or len(text) >= length:
                break
            text += data[1:].decode("utf-16-le" if any(data[:1]) else "latin-1", "replace")
        return text[:length]


def _number(data: bytes) -> int:
    return int.from_bytes(data, "little")
