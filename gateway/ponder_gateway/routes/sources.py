"""Connected sources. Each of these needs the admin role."""

from starlette.responses import Response

from ponder.v1 import sources_pb2 as pb
from ponder_gateway.exchange import Exchange, reply
from ponder_gateway.operations import PURGE_SECONDS, Operations

operations = Operations()


@operations.add("GET", "/api/sources", replies={200: pb.ListSourcesResponse})
async def list_sources(exchange: Exchange) -> Response:
    """List the sources, each with its last sync, its counts and the files that failed."""
    return reply(await exchange.runtime.peers.retrieval.ListSources(pb.ListSourcesRequest()))


@operations.add(
    "POST",
    "/api/sources",
    body=pb.AddSourceRequest,
    replies={200: pb.Source, 201: pb.Source},
    seconds=PURGE_SECONDS,
)
async def add_source(exchange: Exchange) -> Response:
    """Connect a folder, a repository, a website or storage, and start its first sync.

    It must be within PONDER_SOURCE_FOLDERS or PONDER_SOURCE_HOSTS, and is reached before it is
    added. If the collection has it already, the reply is a 200, and the settings given are applied.
    """
    request = await exchange.body(pb.AddSourceRequest)
    added = await exchange.runtime.peers.retrieval.AddSource(request)
    return reply(added.source, 201 if added.created else 200)


@operations.add(
    "PATCH",
    "/api/sources/{id}",
    body=pb.UpdateSourceRequest,
    replies={200: pb.Source},
    seconds=PURGE_SECONDS,
)
async def update_source(exchange: Exchange) -> Response:
    """Change a source's credentials, readers or other settings. Its documents stay."""
    request = await exchange.body(pb.UpdateSourceRequest)
    request.id = exchange.id
    return reply((await exchange.runtime.peers.retrieval.UpdateSource(request)).source)


@operations.add(
    "POST", "/api/sources/{id}/sync", query=pb.SyncSourceRequest, replies={202: pb.Source}
)
async def sync_source(exchange: Exchange) -> Response:
    """Ask for a sync. It has ended once the source's `state` is `idle` again."""
    request = exchange.query(pb.SyncSourceRequest)
    request.id = exchange.id
    return reply((await exchange.runtime.peers.retrieval.SyncSource(request)).source, 202)


@operations.add(
    "DELETE",
    "/api/sources/{id}",
    query=pb.DeleteSourceRequest,
    replies={200: pb.DeleteSourceResponse},
    seconds=PURGE_SECONDS,
)
async def delete_source(exchange: Exchange) -> Response:
    """Remove a source and, unless `keepDocuments` is set, its documents. Its own files stay."""
    request = exchange.query(pb.DeleteSourceRequest)
    request.id = exchange.id
    return reply(await exchange.runtime.peers.retrieval.DeleteSource(request))
