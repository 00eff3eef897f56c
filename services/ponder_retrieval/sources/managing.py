"""What admins do with sources."""

import asyncio
import hashlib
import hmac
import secrets
from dataclasses import dataclass, replace

from ponder.auth.keys import service_token
from ponder.calls import current_call, require_admin
from ponder.conventions.questions import DEFAULT_COLLECTION, check_range, checked_name
from ponder.conventions.readers import readers_of
from ponder.conventions.sources import owner_proof
from ponder.errors import InvalidInput, NotFound
from ponder.folders.rules import Rules
from ponder.settings import Settings
from ponder.v1 import sources_pb2 as pb
from ponder_retrieval.catalogue.sources import KeptSource
from ponder_retrieval.library import Library
from ponder_retrieval.sources import kinds
from ponder_retrieval.sources.addresses import is_local, root_of, understood
from ponder_retrieval.sources.host_keys import checked_keys
from ponder_retrieval.sources.keeper import Keeper, explaining
from ponder_retrieval.sources.overlaps import check_apart
from ponder_retrieval.sources.sealing import sealed

_INTERVALS = {pb.SOURCE_KIND_FOLDER: 300, pb.SOURCE_KIND_GIT: 300, pb.SOURCE_KIND_WEBSITE: 6 * 3600}
_USUAL_INTERVAL = 900
_USUAL_PAGES = 1000
_MAX_SETTINGS_BYTES = 2**19


@dataclass(frozen=True)
class Sources:
    settings: Settings
    library: Library
    keeper: Keeper

    async def add(self, request: pb.AddSourceRequest) -> pb.AddSourceResponse:
        organisation, held = _admins_organisation(), self.library.catalogue.sources
        source, credentials = understood(request)
        source.collection = checked_name(request.collection or DEFAULT_COLLECTION, "collection")
        if credentials and not request.settings.credentials.password:
            request.settings.credentials.MergeFrom(credentials)
        elif credentials and not request.settings.credentials.user:
            request.settings.credentials.user = credentials.user
        place, others = _place_of(source), [k.source for k in await held.kept(organisation)]
        if not (source_id := next((each.id for each in others if _place_of(each) == place), None)):
            source.id = secrets.token_hex(4)
            source.interval_seconds = _INTERVALS.get(source.kind, _USUAL_INTERVAL)
            if source.kind == pb.SOURCE_KIND_WEBSITE:
                source.max_pages = _USUAL_PAGES
            new = self._changed(
                KeptSource(organisation, source), request.settings, request.owner_proof
            )
            await self._try(new)
            await asyncio.to_thread(check_apart, new.source, others)
            if (source_id := await held.add(new, place, current_call().user)) == source.id:
                unsynced = await self._shown(source_id)
                self.keeper.wake(organisation, source_id)
                self.keeper.watch(new)
                return pb.AddSourceResponse(source=unsynced, created=True)
        await self.update(source_id, request.settings, request.owner_proof)
        return pb.AddSourceResponse(source=await self.sync(source_id, drop_missing=False))

    async def all(self) -> list[pb.Source]:
        organisation, held = _admins_organisation(), self.library.catalogue.sources
        found = [await held.shown(organisation, k.source.id) for k in await held.kept(organisation)]
        return sorted(filter(None, found), key=lambda each: (each.collection, root_of(each)))

    async def update(self, source_id: str, given: pb.SourceSettings, proof: str) -> pb.Source:
        """New readers must hold even while it is out of reach, so only a new login is tried."""
        organisation, held = _admins_organisation(), self.library.catalogue.sources
        every = await held.kept(organisation)
        for old in every:
            if old.source.id == source_id:
                new = self._changed(old, given, proof)
                if _is_a_login(given) or old.is_owners > new.is_owners:
                    await self._try(new)
                if not _only_adds(old.source, new.source):
                    await asyncio.to_thread(check_apart, new.source, [k.source for k in every])
                await held.change(organisation, source_id, lambda k: self._changed(k, given, proof))
                await asyncio.shield(self.library.tidy(organisation))
                self.keeper.wake(organisation, source_id)
        return await self._shown(source_id)

    async def sync(self, source_id: str, *, drop_missing: bool) -> pb.Source:
        organisation, held = _admins_organisation(), self.library.catalogue.sources
        await held.make_due(organisation, source_id, drop_missing=drop_missing)
        source = await self._shown(source_id)
        self.keeper.wake(organisation, source_id)
        return source

    async def remove(self, source_id: str, *, keep_documents: bool) -> pb.DeleteSourceResponse:
        organisation, held = _admins_organisation(), self.library.catalogue.sources
        heir = current_call().user if keep_documents else None
        if (documents := await held.remove(organisation, source_id, heir)) is None:
            raise _no_source(source_id)
        await asyncio.shield(self.library.tidy(organisation))
        return pb.DeleteSourceResponse(documents=documents, kept=keep_documents)

    async def _shown(self, source_id: str) -> pb.Source:
        held = self.library.catalogue.sources
        if source := await held.shown(current_call().organisation, source_id):
            return source
        raise _no_source(source_id)

    async def _try(self, kept: KeptSource) -> None:
        visit = self.keeper.visit_to(kept)
        async with explaining(visit), await kinds.connect(visit):
            pass

    def _changed(self, kept: KeptSource, given: pb.SourceSettings, proof: str) -> KeptSource:
        """What the owner added stops being theirs if another admin changes what it can get at."""
        source = _with_settings(kept.source, given)
        expected = owner_proof(service_token(self.settings))
        is_owner = hmac.compare_digest(proof.encode(), expected.encode())
        widens = _is_a_login(given) or not _only_adds(kept.source, source)
        kept = replace(kept, source=source, is_owners=is_owner or (kept.is_owners and not widens))
        if given.HasField("credentials"):
            return replace(kept, sealed=sealed(self.settings, kept, given.credentials))
        return kept


def _with_settings(old: pb.Source, given: pb.SourceSettings) -> pb.Source:
    source = pb.Source()
    source.CopyFrom(old)
    if given.ByteSize() > _MAX_SETTINGS_BYTES:
        raise InvalidInput(f"A source's settings may have {_MAX_SETTINGS_BYTES >> 10} KiB in all.")
    if given.clear_readers and given.HasField("readers"):
        raise InvalidInput("Give readers, or clear them, and not both.", field="readers")
    if given.clear_readers:
        source.ClearField("readers")
    elif (readers := readers_of(given)) is not None:
        source.readers.SetInParent()
        source.readers.values[:] = readers
    if given.HasField("exclude"):
        source.exclude[:] = filter(None, given.exclude.values)
        Rules().excluding("/", source.exclude)
    if given.HasField("interval_seconds"):
        check_range("intervalSeconds", given.interval_seconds, 1, 366 * 86400)
        source.interval_seconds = given.interval_seconds
    if given.HasField("max_pages"):
        if source.kind != pb.SOURCE_KIND_WEBSITE:
            raise InvalidInput("Only a website has a limit of pages.", field="maxPages")
        check_range("maxPages", given.max_pages, 1, 100_000)
        source.max_pages = given.max_pages
    if given.HasField("host_key"):
        source.ClearField("host_key")
        source.MergeFrom(pb.Source(host_key=checked_keys(given.host_key) or None))
    if is_local(source) and (given.credentials.ByteSize() or source.host_key):
        raise InvalidInput("A source on the server's machine has no login.", field="credentials")
    return source


def _is_a_login(given: pb.SourceSettings) -> bool:
    return given.HasField("credentials") or given.HasField("host_key")


def _only_adds(old: pb.Source, new: pb.Source) -> bool:
    """Whether it excludes all that it did. A later `!` pattern would take some of that back."""
    added = new.exclude[len(old.exclude) :]
    kept = new.exclude[: len(old.exclude)] == old.exclude[:]
    return kept and not any(pattern.startswith("!") for pattern in added)


def _place_of(source: pb.Source) -> str:
    """The same for two ways to write one address."""
    where = source.address.rstrip("/") if source.kind == pb.SOURCE_KIND_WEBSITE else root_of(source)
    whole = f"{source.collection}\n{source.kind}\n{source.endpoint}\n{where}"
    return hashlib.sha256(whole.encode()).hexdigest()


def _admins_organisation() -> str:
    require_admin("see or change sources")
    return current_call().organisation


def _no_source(source_id: str) -> NotFound:
    return NotFound(f"There is no source {source_id[:80]!r}. `ponder sources list` shows them.")
