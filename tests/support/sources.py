"""An admin's calls about sources, made of the retrieval service directly."""

import asyncio

from ponder.auth.keys import service_token
from ponder.client.sources import kind_named, settings_from
from ponder.conventions.sources import owner_proof
from ponder.v1 import sources_pb2 as pb
from tests.support.waiting import IN_PROCESS_PATIENCE_SECONDS, until


def request_for(address, kind=None, **given):
    own = {n: given.pop(n) for n in ("branch", "folder", "endpoint", "collection") if n in given}
    settings = settings_from(given)
    return pb.AddSourceRequest(address=address, kind=kind_named(kind), settings=settings, **own)


def counts(source):
    """What its last sync did."""
    names = ("added", "replaced", "moved", "dropped", "missing")
    return {name: n for name in names if (n := getattr(source.last_sync, name))}


def reasons(files):
    return {each.path: each.reason for each in files}


class Admin:
    def __init__(self, retrieval):
        self.retrieval, self.ask = retrieval, retrieval.ask
        self.settings = retrieval.service._sources.settings
        self.keeper = retrieval.service._sources.keeper

    def allow(self, *hosts):
        self.settings.ponder_source_hosts = ",".join(hosts)

    async def start(self, place, *, as_owner=False, **given):
        request = request_for(**place.given | given)
        if as_owner:
            request.owner_proof = owner_proof(service_token(self.settings))
        return (await self.ask("AddSource", request)).source

    async def add(self, place, **given):
        return await self.synced(await self.start(place, **given))

    async def all(self):
        return (await self.ask("ListSources", pb.ListSourcesRequest())).sources

    async def synced(self, source):
        async def is_idle():
            source.CopyFrom(next(each for each in await self.all() if each.id == source.id))
            return source.state == pb.SOURCE_STATE_IDLE

        if syncs := self.keeper._tasks:  # which spares the polling
            await asyncio.wait(syncs, timeout=IN_PROCESS_PATIENCE_SECONDS)
        await until(is_idle)
        return source

    async def sync(self, source, **options):
        reply = await self.ask("SyncSource", pb.SyncSourceRequest(id=source.id, **options))
        return await self.synced(reply.source)

    async def change(self, source, **given):
        request = pb.UpdateSourceRequest(id=source.id, settings=settings_from(given))
        return (await self.ask("UpdateSource", request)).source

    async def remove(self, source, **options):
        return await self.ask("DeleteSource", pb.DeleteSourceRequest(id=source.id, **options))

    async def texts(self):
        return await self.retrieval.found()
