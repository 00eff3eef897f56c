"""Says why a filter finds less than its asker meant, or nothing."""

from collections.abc import Sequence

from google.protobuf.json_format import MessageToDict

from ponder.conventions.filters import why_no_range
from ponder.conventions.paths import is_absolute, name_of
from ponder.errors import InvalidInput
from ponder.v1.search_pb2 import Filter, ProviderFailure
from ponder_retrieval.library.occasions import newest, speakers_called
from ponder_retrieval.library.shelf import Shelf

_NAMES_SHOWN = 5
_INCOMPLETE = ProviderFailure(
    part="index",
    reason="incomplete",
    message="Indexing is incomplete, so some text cannot be found yet.",
)


async def check_ranges(shelf: Shelf, conditions: Filter) -> None:
    """An object that is no range is matched whole, so it is a slip only if no document has it."""
    for key, value in MessageToDict(conditions.metadata).items():
        if reason := why_no_range(value):
            whole = Filter()
            whole.metadata.update({key: value})
            scope = await shelf.scope(whole, shelf.collections_for(conditions))
            if not await shelf.some_in(scope, 1):
                raise InvalidInput(f"metadata.{key[:80]}: {reason}", field="metadata")


async def indexing_under_way(shelf: Shelf, conditions: Filter) -> list[ProviderFailure]:
    """Ask before searching, or a job that ends meanwhile would go unmentioned."""
    return [_INCOMPLETE] if await shelf.is_incomplete(conditions) else []


async def documents_left_out(shelf: Shelf, conditions: Filter) -> list[ProviderFailure]:
    """Where only some of its names stand for documents. If none does, `why_empty` says so."""
    names = set(conditions.document_ids.values)
    unknown = await shelf.unknown_names(conditions) if len(names) > 1 else []
    if len(unknown) in (0, len(names)):
        return []
    message = _none_called(unknown)
    return [ProviderFailure(part="filter", reason="unknown_document", message=message)]


async def why_empty(shelf: Shelf, conditions: Filter) -> str | None:
    """One sentence, or None if something has such a name, such a date and such a speaker."""
    ids = conditions.document_ids.values
    if ids and set(unknown := await shelf.unknown_names(conditions)) == set(ids):
        return _none_called(unknown)
    names, period = conditions.speakers.values, _period(conditions)
    any_day = Filter()
    any_day.CopyFrom(conditions)
    any_day.ClearField("after")
    any_day.ClearField("before")
    called = _any_of(names)
    if names and not await speakers_called(shelf, any_day, names):
        return f"Nobody called {called} speaks in the documents searched."
    if not period or await newest(shelf, conditions, 1):
        return None
    things = f"documents in which {called} speaks" if names else "documents searched"
    if not await newest(shelf, any_day, 1):
        return f"None of the {things} has a date."
    earlier = await newest(shelf, any_day, 1, before=conditions.after) if conditions.after else []
    rest = f"the last before that is dated {earlier[0].date}" if earlier else "they are later"
    return f"None of the {things} is dated {period}; {rest}."


def _none_called(names: Sequence[str]) -> str:
    # It becomes part of a run, which others may read.
    shown = [f"…/{name_of(each)}" if is_absolute(each) else each for each in names]
    return f"No document in the collections searched is called {_any_of(shown)}."


def _any_of(names: Sequence[str]) -> str:
    return " or ".join(f"“{name[:80]}”" for name in names[:_NAMES_SHOWN])


def _period(conditions: Filter) -> str:
    after, before = conditions.after, conditions.before
    if after and before:
        return after if after == before else f"from {after} to {before}"
    return f"{after} or later" if after else before and f"{before} or earlier"
