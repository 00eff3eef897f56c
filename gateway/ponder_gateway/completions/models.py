"""A model's id says which collections to search."""

from ponder.conventions.questions import ALL_COLLECTIONS
from ponder.runtime import Runtime
from ponder.v1.openai_pb2 import ChatModel
from ponder.v1.retrieval_pb2 import ListCollectionsRequest
from ponder_gateway.problems import ModelNotFound

EVERYTHING = "ponder"


async def collections_by_model(runtime: Runtime) -> dict[str, str]:
    listing = await runtime.peers.retrieval.ListCollections(ListCollectionsRequest())
    named = {f"{EVERYTHING}:{each.name}": each.name for each in listing.collections}
    return {EVERYTHING: ALL_COLLECTIONS, **named}


async def collection_of(runtime: Runtime, model: str) -> str:
    if model == EVERYTHING:
        return ALL_COLLECTIONS
    if collection := (await collections_by_model(runtime)).get(model):
        return collection
    raise ModelNotFound(
        f"There is no model {model[:80]!r}. Use {EVERYTHING!r} for every collection, "
        f"or '{EVERYTHING}:NAME' for one. /v1/models lists them.",
        field="model",
    )


def described(model: str) -> ChatModel:
    return ChatModel(id=model, object="model", owned_by="ponder")
