"""One round of the loop: references are looked up, and the other probes are searched."""

from ponder.models import Models
from ponder.v1.gathering_pb2 import GatherRequest, GatherResponse
from ponder_retrieval.gathering.searches import Gathering
from ponder_retrieval.library.shelf import Shelf
from ponder_retrieval.searching.references import References


async def gather(shelf: Shelf, models: Models, request: GatherRequest) -> GatherResponse:
    collections = shelf.collections_for(request.filter)
    profiles = await shelf.profiles(collections)
    references = References(shelf, request.filter, profiles)
    looked_up = await references.gather(request, models)
    for at in reversed(looked_up):
        del request.probes[at]
    response = await Gathering(shelf, models, collections, request).run()

    known = {hit.passage_id for search in request.earlier for hit in search.hits}
    known.update(passage.id for passage in response.passages)
    for at, found in looked_up.items():
        response.searches.insert(at, found.searches[0])
        response.passages.extend(passage for passage in found.passages if passage.id not in known)
        known.update(passage.id for passage in found.passages)
        response.term_rarity.update(found.term_rarity)
        response.thinking.extend(found.thinking)
        response.usage.model_calls += found.usage.model_calls
        response.usage.input_tokens += found.usage.input_tokens
        response.usage.failures.extend(found.usage.failures)
    return response
