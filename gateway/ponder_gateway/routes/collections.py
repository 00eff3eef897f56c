"""Collections, with what Ponder has been told about each and what it has learnt."""

import asyncio

from starlette.responses import Response

from ponder.profiles.files import read_profile
from ponder.v1.listings_pb2 import ListSpeakersRequest, ListSpeakersResponse, PutCollectionRequest
from ponder.v1.orchestration_pb2 import (
    DeleteQuotesRequest,
    DeleteRewritesRequest,
    ListRewritesRequest,
    ListRewritesResponse,
)
from ponder.v1.profiles_pb2 import Profile
from ponder.v1.retrieval_pb2 import (
    DeleteCollectionRequest,
    DeleteProfileRequest,
    GetProfileRequest,
    ListCollectionsRequest,
    ListCollectionsResponse,
    PutProfileRequest,
)
from ponder_gateway.exchange import MIB, Exchange, reply
from ponder_gateway.operations import PURGE_SECONDS, Operations

operations = Operations()


@operations.add("GET", "/api/collections", replies={200: ListCollectionsResponse})
async def list_collections(exchange: Exchange) -> Response:
    """List the collections, with their sizes."""
    return reply(await exchange.runtime.peers.retrieval.ListCollections(ListCollectionsRequest()))


@operations.add("PUT", "/api/collections/{name}", replies={204: None})
async def put_collection(exchange: Exchange) -> Response:
    """Make an empty collection. One that exists stays as it is."""
    await exchange.runtime.peers.retrieval.PutCollection(PutCollectionRequest(name=exchange.name))
    return Response(status_code=204)


@operations.add(
    "GET", "/api/speakers", query=ListSpeakersRequest, replies={200: ListSpeakersResponse}
)
async def list_speakers(exchange: Exchange) -> Response:
    """List who speaks in a collection's documents."""
    request = exchange.query(ListSpeakersRequest)
    return reply(await exchange.runtime.peers.retrieval.ListSpeakers(request))


@operations.add(
    "DELETE",
    "/api/collections/{name}",
    query=DeleteCollectionRequest,
    replies={204: None},
    seconds=PURGE_SECONDS,
)
async def delete_collection(exchange: Exchange) -> Response:
    """Delete a collection, with its documents, sources, profile and rewrites.

    It needs the admin role. Earlier runs stop showing its words, and `purge` erases those.
    """
    request, peers = exchange.query(DeleteCollectionRequest), exchange.runtime.peers
    request.name = exchange.name
    await peers.retrieval.DeleteCollection(request)
    await peers.orchestration.DeleteRewrites(DeleteRewritesRequest(collection=request.name))
    if request.purge:
        await peers.orchestration.DeleteQuotes(DeleteQuotesRequest(collection=request.name))
    return Response(status_code=204)


@operations.add("GET", "/api/collections/{name}/profile", replies={200: Profile})
async def get_profile(exchange: Exchange) -> Response:
    """Read a collection's profile."""
    request = GetProfileRequest(collection=exchange.name)
    return reply((await exchange.runtime.peers.retrieval.GetProfile(request)).profile)


@operations.add(
    "PUT", "/api/collections/{name}/profile", body=Profile, takes_yaml=True, replies={200: Profile}
)
async def put_profile(exchange: Exchange) -> Response:
    """Replace a collection's profile.

    It is read as JSON under that content type, and otherwise as YAML. Nothing is indexed again.

    It may be up to 128 KiB, and a phrase 100 characters. Every YAML value is read as text, and
    aliases are refused.
    """
    if exchange.header_lists("content-type", "application/json"):
        profile = await exchange.body(Profile, limit=MIB)
    else:
        data = await exchange.content(MIB, "Shorten the profile.")
        profile = await asyncio.to_thread(read_profile, data)
    profile.collection = exchange.name
    stored = await exchange.runtime.peers.retrieval.PutProfile(PutProfileRequest(profile=profile))
    return reply(stored.profile)


@operations.add("DELETE", "/api/collections/{name}/profile", replies={204: None})
async def delete_profile(exchange: Exchange) -> Response:
    """Take a collection's profile away."""
    request = DeleteProfileRequest(collection=exchange.name)
    await exchange.runtime.peers.retrieval.DeleteProfile(request)
    return Response(status_code=204)


@operations.add("GET", "/api/collections/{name}/rewrites", replies={200: ListRewritesResponse})
async def list_rewrites(exchange: Exchange) -> Response:
    """List the rewrites that are remembered for a collection, newest first.

    They are your own or, for an admin, everyone's. A search uses the newest rewrite of the same
    question, among the asker's newest 500. One is forgotten when its run is deleted or rated lower.
    """
    request = ListRewritesRequest(collection=exchange.name)
    return reply(await exchange.runtime.peers.orchestration.ListRewrites(request))


@operations.add("DELETE", "/api/collections/{name}/rewrites", replies={204: None})
async def delete_rewrites(exchange: Exchange) -> Response:
    """Forget a collection's rewrites."""
    request = DeleteRewritesRequest(collection=exchange.name)
    await exchange.runtime.peers.orchestration.DeleteRewrites(request)
    return Response(status_code=204)
