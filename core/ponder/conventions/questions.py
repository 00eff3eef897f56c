"""The bounds and defaults of a question, shared by every service that takes one."""

import re

from ponder.conventions.filters import check_filter
from ponder.errors import InvalidInput
from ponder.v1.documents_pb2 import SourceType
from ponder.v1.search_pb2 import History, Question, SearchMode

DEFAULT_COLLECTION = "default"
ALL_COLLECTIONS = "*"
DEFAULT_LIMIT = 10
MAX_QUERY_CHARACTERS = 2000
MAX_ITERATIONS = 5
# Each turn is made to stand alone, so the last few carry what the earlier ones were about.
MOST_GROUPED = 500  # questions that are sorted into topics at once
RECALLED_TURNS = 4
MAX_HISTORY_TURNS = 20

_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")


def checked_name(name: str, field: str) -> str:
    """Organisation and collection names go into subjects and paths, so their alphabet is small."""
    if not _NAME.fullmatch(name):
        raise InvalidInput(
            f"{field}: {name[:80]!r} is not a valid name. Use 1-64 letters, digits, '_' or '-'.",
            field=field,
        )
    return name


def check_range(field: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise InvalidInput(f"{field} must be from {low} to {high}, not {value}.", field=field)


def checked_question(question: Question, default_mode: SearchMode.ValueType) -> Question:
    """A copy with its mode and limit filled in. Raises InvalidInput, naming the field."""
    if not question.query.strip():
        raise InvalidInput("query is blank. Give a question or some words.", field="query")
    if len(question.query) > MAX_QUERY_CHARACTERS:
        raise InvalidInput(
            f"query has {len(question.query):,} characters. "
            f"Shorten it to {MAX_QUERY_CHARACTERS:,} or fewer.",
            field="query",
        )
    if question.mode not in SearchMode.values():
        raise InvalidInput(
            "mode must be standard, keyword, hybrid, hierarchical or agentic.", field="mode"
        )
    if question.filter.source_type not in SourceType.values():
        raise InvalidInput("sourceType must be document or transcript.", field="sourceType")
    for name in question.filter.collections.values:
        if name != ALL_COLLECTIONS:
            checked_name(name, "collections")
    check_filter(question.filter)

    checked = Question(mode=default_mode, limit=DEFAULT_LIMIT)
    checked.MergeFrom(question)
    check_range("limit", checked.limit, 1, 100)
    check_range("threshold", checked.threshold, 0, 1)
    if checked.HasField("max_iterations"):
        check_range("maxIterations", checked.max_iterations, 1, MAX_ITERATIONS)
    if checked.history.values:
        _shorten(checked.history)
    return checked


def _shorten(history: History) -> None:
    del history.values[:-MAX_HISTORY_TURNS]
    for turn in history.values:
        for field, text in turn.ListFields():
            setattr(turn, field.name, text[:MAX_QUERY_CHARACTERS])
