"""Reads JSON as rows of named values, as in `| owner.name: Ada | tags: red, blue |`."""

import json
import re
from collections.abc import Iterator
from typing import Any

from ponder.errors import InvalidInput
from ponder.v1.documents_pb2 import Document
from ponder_retrieval.reading import code
from ponder_retrieval.reading.decoding import decode
from ponder_retrieval.reading.draft import Draft
from ponder_retrieval.reading.limits import check_nesting, too_deep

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
    draft = Draft()
    draft.rows(_rows(value, "", 0))
    title = value.get("title") if isinstance(value, dict) else None
    return draft.document(title if isinstance(title, str) else "")


def _rows(value: Any, path: str, depth: int) -> Iterator[list[str]]:
    """An object's own values share a row, and whatever it nests follows."""
    check_nesting(depth)
    if _is_plain(value):
        yield [_cell(path, value)]
    elif isinstance(value, list):
        for item in value:
            yield from _rows(item, path, depth + 1)
    else:
        named = [(f"{path}.{key}" if path else key, item) for key, item in value.items()]
        yield [_cell(name, item) for name, item in named if _is_plain(item)]
        for name, item in named:
            if not _is_plain(item):
                yield from _rows(item, name, depth + 1)


def _is_plain(value: Any) -> bool:
    items = value if isinstance(value, list) else [value]
    return not any(isinstance(item, dict | list) for item in items)


def _cell(name: str, value: Any) -> str:
    items = value if isinstance(value, list) else [value]
    words = ", ".join(item if isinstance(item, str) else json.dumps(item) for item in items)
    return f"{name}: {words}" if name else words
