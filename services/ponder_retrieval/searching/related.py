"""The passages around one passage, and those like it."""

from ponder.conventions.questions import check_range
from ponder.errors import NotFound
from ponder.providers.failures import degradations, note_language
from ponder.text import with_heading
from ponder.text.languages import is_foreign_passage
from ponder.v1.search_pb2 import (
    SEARCH_MODE_STANDARD,
    Filter,
    GetRelatedPassagesRequest,
    GetRelatedPassagesResponse,
    Usage,
)
from ponder_retrieval.library.shelf import Shelf
from ponder_retrieval.searching.candidates import candidates

_REACH = 2
_SIMILAR, _MOST_SIMILAR = 5, 50


async def related(shelf: Shelf, request: GetRelatedPassagesRequest) -> GetRelatedPassagesResponse:
    limit = request.limit if request.HasField("limit") else _SIMILAR
    check_range("limit", limit, 1, _MOST_SIMILAR)
    passage = (await shelf.passages([request.id])).get(request.id)
    if passage is None:
        raise NotFound(
            f"There is no passage {request.id!r}. Its document may have been changed or deleted; "
            "search again."
        )
    around = await shelf.neighbours(passage, _REACH)
    shown = {passage.id, *(other.id for other in around)}

    text, vector, usage = with_heading(passage), None, Usage()
    if shelf.embedder.multilingual or not is_foreign_passage(passage.text):
        [vector] = await shelf.embedder.embed([text], usage)
    else:
        note_language("embedder", "keywords find the passages", usage)
    scope = await shelf.scope(Filter(), [passage.collection])
    found = await candidates(shelf, scope, text, vector, SEARCH_MODE_STANDARD, limit + len(shown))
    return GetRelatedPassagesResponse(
        passage=passage,
        before=[other for other in around if other.start < passage.start],
        after=[other for other in around if other.start > passage.start],
        similar=[each.passage for each in found if each.passage.id not in shown][:limit],
        degraded=degradations(usage),
    )
