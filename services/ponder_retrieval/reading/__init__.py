"""Turns a file's bytes into documents, with a module for each format."""

import logging
from collections.abc import Iterator
from importlib import import_module

from ponder.conventions.formats import format_of, path_of, why_too_large, why_unsupported
from ponder.errors import InvalidInput
from ponder.v1.documents_pb2 import SOURCE_TYPE_TRANSCRIPT, Document
from ponder_retrieval.reading.checking import Read, checked, completed, failure
from ponder_retrieval.reading.json_lines import read_lines

__all__ = ["Read", "checked", "failure", "read_file"]

_log = logging.getLogger(__name__)


def read_file(name: str, content: bytes, kept_as: str = "") -> Iterator[Read]:
    """Its documents, and a failed outcome for whatever part of it cannot be read.

    Their ids are made of `kept_as`, where another file has its name.
    """
    try:
        yield from _read(name, content, kept_as or name)
    except InvalidInput as error:
        yield failure(name, name, str(error))
    except Exception:
        # A damaged file can make a parser raise anything, and must not stop the files after it.
        _log.debug("Could not read %r", name, exc_info=True)
        reason = f"It is corrupt, or not really a {path_of(name).suffix} file. Save it again."
        yield failure(name, name, reason)


def _read(name: str, content: bytes, kept_as: str) -> Iterator[Read]:
    kind = format_of(name)
    if kind is None:
        raise InvalidInput(why_unsupported(name))
    if reason := why_too_large(len(content)):
        raise InvalidInput(reason)
    if not content:
        raise InvalidInput("It is empty.")
    if kind == "jsonl":
        yield from read_lines(name, content, kept_as)
        return
    # Each format's module has a `read`. Importing it here keeps its library out of start-up.
    document: Document = import_module(f"{__name__}.{kind}").read(content)
    document.id, document.source = kept_as, name
    document.title = document.title or path_of(kept_as).stem
    if document.source_type == SOURCE_TYPE_TRANSCRIPT:
        document.recording_id = path_of(kept_as).stem
    yield completed(document)
