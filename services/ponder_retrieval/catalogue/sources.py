"""Connected sources, what each was last seen to hold, and the lease under which one is synced.

Every write of a sync depends on its lease. So a sync that has been overtaken, or whose source has
been changed or removed, writes nothing more.
"""

import json
import secrets
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, NamedTuple

from ponder.calls import Call
from ponder.conventions.readers import Readers, readers_of, within
from ponder.errors import FailedPrecondition
from ponder.v1.sources_pb2 import (
    SOURCE_STATE_IDLE,
    SOURCE_STATE_QUEUED,
    SOURCE_STATE_SYNCING,
    Source,
    SourceFile,
    Sync,
)
from ponder_retrieval.catalogue import custody, jobs
from ponder_retrieval.catalogue.documents import delete_held
from ponder_retrieval.catalogue.records import source_owner
from ponder_retrieval.catalogue.transaction import COLLECTION, Query, Row, Transaction

MAX_SOURCES = 100
_FILES_NAMED = 100
_COLUMNS = "organisation, record, sealed, is_owners"
_ONE = "organisation = $1 AND id = $2"
_FILES = "source_files.organisation = $1 AND source_id = $2"
_DUE = "CASE WHEN lease IS NULL THEN due_at <= {now} ELSE held_until <= lease_clock() END"

Status = Literal["pending", "indexed", "failed", "skipped"]


@dataclass(frozen=True)
class KeptSource:
    organisation: str
    # Only what was given of it, and none of its state.
    source: Source
    sealed: bytes | None = None
    # The owner of the stores added it, and so it may reach whatever they can.
    is_owners: bool = False


@dataclass(frozen=True)
class Claim:
    """The right to sync a source."""

    kept: KeptSource
    lease: str
    # What the whole source stood at after the last sync, if that left nothing to do.
    mark: str
    drops_missing: bool
    follows_a_crash: bool

    @property
    def call(self) -> Call:
        owner = source_owner(self.kept.source.id)
        return Call(self.kept.organisation, owner, "admin", run_id=self.lease)


@dataclass(frozen=True)
class KnownFile:
    """A file, or a folder that was left out, as the last sync left it."""

    path: str
    status: Status = "pending"
    # Empty: it is to be fetched again.
    version: str = ""
    # Of the bytes that its documents came from. Empty: it has none.
    fingerprint: str = ""
    reason: str = ""
    # What Ponder could read when it did not read this.
    abilities: str = ""
    is_asked_for: bool = False
    # How often the process has died while it was pending.
    crashes: int = 0
    # Whatever its kind of source wants to remember of it.
    note: dict[str, Any] = field(default_factory=dict)


class Standing(NamedTuple):
    kept: KeptSource
    is_due: bool


@dataclass(frozen=True)
class HeldSources:
    read: Query
    transact: Callable[[str, Callable[[Transaction], Awaitable[Any]]], Awaitable[Any]]

    async def everyones(self) -> list[Standing]:
        sql = f"SELECT {_DUE.format(now='$1')}, {_COLUMNS} FROM sources ORDER BY due_at"
        rows = await self.read(None, sql, time.time())
        return [Standing(_kept(row), bool(is_due)) for is_due, *row in rows]

    async def kept(self, organisation: str) -> list[KeptSource]:
        sql = f"SELECT {_COLUMNS} FROM sources WHERE organisation = $1"
        return list(map(_kept, await self.read(organisation, sql)))

    async def shown(self, organisation: str, source_id: str) -> Source | None:
        """With its state, its counts and its problems."""
        sql = f"""SELECT record, syncs, sealed IS NOT NULL, due_at, lease IS NOT NULL,
                         held_until > lease_clock() FROM sources WHERE {_ONE}"""
        for record, syncs, sealed, due_at, leased, alive in await self.read(
            organisation, sql, source_id
        ):
            source = Source.FromString(record + syncs)
            source.has_credentials = bool(sealed)
            if leased or due_at <= time.time():
                source.state = SOURCE_STATE_SYNCING if leased and alive else SOURCE_STATE_QUEUED
            else:
                source.state = SOURCE_STATE_IDLE
                source.next_sync_at.FromSeconds(int(due_at))
            await self._count(organisation, source)
            return source
        return None

    async def add(self, kept: KeptSource, place: str, added_by: str) -> str:
        """Gives its id, or that of the one that is at this place already."""

        async def add(db: Transaction) -> str:
            others = await db.run("SELECT place, id FROM sources WHERE organisation = $1")
            if same := [source_id for other, source_id in others if other == place]:
                return str(same[0])
            if len(others) >= MAX_SOURCES:
                raise FailedPrecondition(
                    f"An organisation may have {MAX_SOURCES} sources. Remove one first."
                )
            await db.run(
                "INSERT INTO sources (organisation, id, collection, place, added_by, record, "
                "sealed, is_owners, syncs) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)",
                *(kept.source.id, kept.source.collection, place, added_by, *_stored(kept), b""),
            )
            return kept.source.id

        return str(await self.transact(kept.organisation, add))

    async def change(
        self, organisation: str, source_id: str, edit: Callable[[KeptSource], KeptSource]
    ) -> None:
        """A sync under way is stopped, and another is due. Its documents may become mistagged."""

        async def change(db: Transaction) -> None:
            for row in await db.run(f"SELECT {_COLUMNS} FROM sources WHERE {_ONE}", source_id):
                old, new = _kept(row), edit(_kept(row))
                if new != old:
                    await db.run(
                        "UPDATE sources SET record = $3, sealed = $4, is_owners = $5, mark = '', "
                        f"lease = NULL, due_at = 0 WHERE {_ONE}",
                        *(source_id, *_stored(new)),
                    )
                    await _pass_on_readers(db, new.source, readers_of(old.source))

        await self.transact(organisation, change)

    async def remove(self, organisation: str, source_id: str, heir: str | None) -> int | None:
        """Counts its documents, which go unless they have an heir. None if it does not exist."""

        async def remove(db: Transaction) -> int | None:
            sql = f"DELETE FROM sources WHERE {_ONE} RETURNING collection"
            for collection in await db.column(sql, source_id):
                owner = source_owner(source_id)
                held = await custody.held(db.run, collection, "owner = $3", owner)
                if heir is None:
                    await delete_held(db, collection, held)
                else:
                    sql = "UPDATE custody SET owner = $3 WHERE organisation = $1 AND owner = $2"
                    await db.run(sql, owner, heir)
                return len(held)
            return None

        removed: int | None = await self.transact(organisation, remove)
        return removed

    async def make_due(self, organisation: str, source_id: str, *, drop_missing: bool) -> None:
        """If a sync is under way, another follows it."""
        sql = f"UPDATE sources SET due_at = 0, drops_missing = drops_missing + $3 WHERE {_ONE}"
        await self.transact(organisation, lambda db: db.run(sql, source_id, int(drop_missing)))

    async def claim(self, organisation: str, source_id: str, seconds: float) -> Claim | None:
        """If a sync is due, and nobody else is at it."""

        async def claim(db: Transaction) -> Claim | None:
            sql = f"""SELECT mark, drops_missing, lease, {_COLUMNS} FROM sources
                      WHERE {_ONE} AND {_DUE.format(now="$3")}"""
            for mark, drops_missing, dead, *row in await db.run(sql, source_id, time.time()):
                claim = Claim(_kept(row), secrets.token_hex(8), mark, drops_missing > 0, bool(dead))
                # A confirmation is used up here, so that it never covers some later loss.
                await db.run(
                    "UPDATE sources SET lease = $3, held_until = lease_clock() + $4, due_at = $5, "
                    f"drops_missing = 0, mark = '' WHERE {_ONE}",
                    *(source_id, claim.lease, seconds, float(2**40)),
                )
                return claim
            return None

        claimed: Claim | None = await self.transact(organisation, claim)
        return claimed

    async def renew(self, claim: Claim, seconds: float) -> bool:
        sql = f"""UPDATE sources SET held_until = lease_clock() + $4
                  WHERE {_ONE} AND lease = $3 RETURNING 1"""
        values = claim.kept.source.id, claim.lease, seconds
        return bool(await self.transact(claim.kept.organisation, lambda db: db.run(sql, *values)))

    async def release(self, claim: Claim, sync: Sync | None, mark: str, due_at: float) -> None:
        """With no `sync`, it was stopped before its end."""

        async def release(db: Transaction) -> None:
            own, key = f"{_ONE} AND lease = $3", (claim.kept.source.id, claim.lease)
            for syncs, asked in await db.run(
                f"SELECT syncs, due_at FROM sources WHERE {own}", *key
            ):
                last = Source.FromString(syncs)
                if sync is not None:
                    last.last_sync.CopyFrom(sync)
                    if sync.added or sync.replaced or sync.moved or sync.dropped:
                        last.last_change.CopyFrom(sync)
                await db.run(
                    f"UPDATE sources SET lease = NULL, syncs = $4, mark = $5, due_at = $6 "
                    f"WHERE {own}",
                    *(*key, last.SerializeToString(), mark, min(asked, due_at)),
                )

        await self.transact(claim.kept.organisation, release)

    async def files(self, claim: Claim) -> dict[str, KnownFile]:
        sql = f"SELECT record FROM source_files WHERE {_FILES}"
        rows = await self.read(claim.kept.organisation, sql, claim.kept.source.id)
        return {each.path: each for each in (KnownFile(**json.loads(row[0])) for row in rows)}

    async def note_files(
        self, claim: Claim, root: str, files: Sequence[KnownFile], forgotten: Sequence[str]
    ) -> bool:
        """A file is sent under its path after `root`. One that has no fingerprint now, or is
        forgotten, loses its documents. Says whether any did."""
        source = claim.kept.source
        rows = [
            (source.id, root + each.path, each.status, json.dumps(asdict(each)).encode())
            for each in files
        ]
        bare = [root + path for path in (*forgotten, *(f.path for f in files if not f.fingerprint))]

        async def note(db: Transaction) -> bool:
            await jobs.check_lease(db, claim.call)
            theirs = "source = ANY($3) AND owner = $4"
            held = await custody.held(db.run, source.collection, theirs, bare, claim.call.user)
            await delete_held(db, source.collection, held)
            sql = f"DELETE FROM source_files WHERE {_FILES} AND name = ANY($3)"
            await db.run(sql, source.id, [root + path for path in forgotten])
            await db.run_each(
                """INSERT INTO source_files VALUES ($1, $2, $3, $4, $5)
                   ON CONFLICT (organisation, source_id, name)
                   DO UPDATE SET status = excluded.status, record = excluded.record""",
                rows,
            )
            return bool(held)

        return bool((files or forgotten) and await self.transact(claim.kept.organisation, note))

    async def _count(self, organisation: str, source: Source) -> None:
        sql = f"""SELECT count(*) FROM custody WHERE organisation = $1 AND collection = $3
                  AND owner = $4 AND source IN (SELECT name FROM source_files WHERE {_FILES})"""
        owner = source_owner(source.id)
        rows = await self.read(organisation, sql, source.id, source.collection, owner)
        source.documents = rows[0][0]
        sql = f"""SELECT count(*) OVER (), record FROM source_files
                  WHERE {_FILES} AND status = $3 ORDER BY name LIMIT {_FILES_NAMED}"""
        for status, named in (("failed", source.failures), ("skipped", source.skips)):
            for count, record in await self.read(organisation, sql, source.id, status):
                file = KnownFile(**json.loads(record))
                named.append(SourceFile(path=file.path, reason=file.reason))
                setattr(source, status, count)


async def _pass_on_readers(db: Transaction, source: Source, before: Readers) -> None:
    """A document that has been given readers of its own never gains any by it."""
    if (now := readers_of(source)) == before:
        return
    groups: dict[Readers, list[str]] = {}
    for held in await custody.held(
        db.run, source.collection, "owner = $3", source_owner(source.id)
    ):
        own = None if held.readers == before else held.readers
        groups.setdefault(within(own, now), []).append(held.id)
    for readers, ids in groups.items():
        await custody.put_readers(db, source.collection, ids, readers)
    # A file that comes back takes the readers that it had.
    await db.run(
        f"UPDATE former SET readers = $4 WHERE {COLLECTION} AND owner = $3 AND readers = $5",
        *(source.collection, source_owner(source.id), custody.stored(now), custody.stored(before)),
    )


def _kept(row: Row) -> KeptSource:
    organisation, record, sealed, is_owners = row
    return KeptSource(organisation, Source.FromString(record), sealed, bool(is_owners))


def _stored(kept: KeptSource) -> Row:
    return kept.source.SerializeToString(), kept.sealed, int(kept.is_owners)
