"""Says why a filter lets nothing through, where its documents, dates or speakers are the cause."""

from collections.abc import Sequence

from google.protobuf.json_format import MessageToDict

from ponder.conventions.filters import why_no_range
from ponder.conventions.paths import is_absolute, name_of
from ponder.errors import InvalidInput
from ponder.v1.search_pb2 import Filter
from ponder_retrieval.library.occasions import newest, speakers_called
from ponder_retrieval.library.shelf import Shelf

_NAMES_SHOWN = 5


async def check_ranges(shelf: Shelf, conditions: Filter) -> None:
    """An object that is no range is matched whole, so it is a slip only if no document has it."""
    for key, value in MessageToDict(conditions.metadata).items():
        if reason := why_no_range(value):
            whole = Filter()
            whole.metadata.update({key: value})
            scope = await shelf.scope(whole, shelf.collections_for(conditions))
            if not await shelf.some_in(scope, 1):
                raise InvalidInput(f"metadata.{key[:80]}: {reason}", field="metadata")


async def why_empty(shelf: Shelf, conditions: Filter) -> str | None:
    """One sentence, or None if something has such a name, such a date and such a speaker."""
    if (ids := conditions.document_ids.values) and not await shelf.named_by(
        conditions, shelf.collections_for(conditions)
    ):
        # It becomes part of an answer, which others may read.
        shown = [f"…/{name_of(each)}" if is_absolute(each) else each for each in ids]
        return f"No document in the collections searched is called {_any_of(shown)}."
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


def _any_of(names: Sequence[str]) -> str:
    return " or ".join(f"“{name[:80]}”" for name in names[:_NAMES_SHOWN])


def _period(conditions: Filter) -> str:
    after, before = conditions.after, conditions.before
    if after and before:
        return after if after == before else f"from {after} to {before}"
    return f"{after} or later" if after else before and f"{before} or earlier"
