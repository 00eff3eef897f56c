"""Reads JSON as rows of named values, as in `| owner.name: Ada | tags: red, blue |`.

Two or more records at one path make a table. A file with comments is read as code.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ponder.errors import InvalidInput
from ponder.v1.documents_pb2 import Document, Layout
from ponder_retrieval.reading import code
from ponder_retrieval.reading.decoding import decode
from ponder_retrieval.reading.draft import Draft, one_line
from ponder_retrieval.reading.limits import check_nesting, check_table, too_deep

_SPARSEST = 20  # Cells of a table, for each value in it.
_STRING = r'("[^"\\]*+(?:\\.[^"\\]*+)*+"?)'
_COMMENT = re.compile(rf"{_STRING}|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|,(?=\s*[}}\]])")


def read(content: bytes) -> Document:
    text = decode(content)
    try:
        return document_of(parse_as_written(text))
    except json.JSONDecodeError as error:
        if _is_commented_json(text):
            return code.read(content)  # Its comments are worth finding too.
        raise InvalidInput(
            f"It is not valid JSON: {error.msg}: line {error.lineno}. If it has a record on "
            "each line, name it .jsonl; to index it as it is, name it .txt."
        ) from error


def _is_commented_json(text: str) -> bool:
    """As in tsconfig.json and editors' settings."""
    try:
        parse_as_written(_TRAILING_COMMA.sub(r"\1", _COMMENT.sub(r"\1", text)))
    except json.JSONDecodeError:
        return False
    return True


def parse_as_written(text: str) -> Any:
    """Numbers stay text, so that 1.10 and a long id keep their digits."""
    try:
        return json.loads(text, parse_int=str, parse_float=str, strict=False)
    except RecursionError as error:
        raise too_deep() from error


def document_of(value: Any) -> Document:
    """The records at one path make a table."""
    rows = list(_rows(value, "", 0, is_record=False))
    by_path: defaultdict[str, list[_Row]] = defaultdict(list)
    for row in rows:
        if row.is_record:
            by_path[row.path].append(row)
    layouts = [layout for path, own in by_path.items() if (layout := _lay_out(path, own))]

    shown = [row for row in rows if any(row.cells)]
    draft = Draft()
    draft.rows(row.cells for row in shown)
    title = value.get("title") if isinstance(value, dict) else None
    document = draft.document(title if isinstance(title, str) else "")
    for row, block in zip(shown, document.outline.blocks.values, strict=True):
        if row.layout is not None:
            row.layout.starts.append(block.start)
    document.outline.layouts.extend(layouts)
    return document


@dataclass(slots=True)
class _Row:
    path: str
    # By name, each on one line. None stands for null.
    values: dict[str, str | None]
    is_record: bool
    layout: Layout | None = None

    @property
    def cells(self) -> list[str]:
        if self.layout is not None:
            return [_named(name, words) for name, words in self.values.items() if words]
        return [_named(name, "null" if w is None else w) for name, w in self.values.items()]


def _rows(value: Any, path: str, depth: int, *, is_record: bool) -> Iterator[_Row]:
    """An object's own values share a row, and whatever it nests follows.

    A record, which is an object in a list, also takes in those of the objects that it holds.
    """
    check_nesting(depth)
    if _is_plain(value):
        yield _Row(path, {one_line(path): _words(value)}, is_record=False)
    elif isinstance(value, list):
        for item in value:
            yield from _rows(item, path, depth + 1, is_record=True)
    else:
        own: dict[str, str | None] = {}
        nested = []
        for name, item, level in _members(value, path, depth + 1, flatten=is_record):
            if not _is_plain(item):
                nested.append((item, name, level))
            elif earlier := own.get(name := one_line(name)):  # As with "a.b", and "b" in "a".
                own[name] = ", ".join(filter(None, [earlier, _words(item)]))
            else:
                own[name] = _words(item)
        yield _Row(path, own, is_record)
        for each in nested:
            yield from _rows(*each, is_record=False)


def _members(
    value: dict[str, Any], path: str, depth: int, *, flatten: bool
) -> Iterator[tuple[str, Any, int]]:
    for key, item in value.items():
        name = f"{path}.{key}" if path else key
        if flatten and isinstance(item, dict):
            check_nesting(depth)
            yield from _members(item, name, depth + 1, flatten=True)
        else:
            yield name, item, depth


def _lay_out(path: str, records: list[_Row]) -> Layout | None:
    """Puts their values in the order of its columns. None if they have too little in common."""
    filled = [(n, row) for n, row in enumerate(records, 1) if any(row.values.values())]
    names = list(dict.fromkeys(name for _, row in filled for name in row.values))
    cells = len(filled) * len(names)
    if len(filled) < 2 or cells > _SPARSEST * sum(len(row.values) for _, row in filled):
        return None
    check_table(len(filled), cells)
    layout = Layout(caption=one_line(path), columns=names, numbers=[n for n, _ in filled])
    for at, (_, row) in enumerate(filled):
        row.layout, row.values = layout, {name: row.values.get(name) for name in names}
        places = enumerate(row.values.values(), at * len(names))
        layout.gaps.extend(place for place, words in places if not words)
    return layout


def _is_plain(value: Any) -> bool:
    items = value if isinstance(value, list) else [value]
    return not any(isinstance(item, dict | list) for item in items)


def _words(value: Any) -> str | None:
    if value is None:
        return None
    items = value if isinstance(value, list) else [value]
    return one_line(
        ", ".join(item if isinstance(item, str) else json.dumps(item) for item in items)
    )


def _named(name: str, words: str) -> str:
    return f"{name}: {words}" if name else words
