"""One sync of one source.

Each file is noted as pending before it is sent, and with its version once it is durable. So after a
crash the next sync fetches only what was unfinished, and no document is left without its file.
"""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from ponder.client.uploads import BATCH_BYTES, BATCH_FILES, slowness_of
from ponder.conventions.formats import why_too_large
from ponder.conventions.recordings import belong_together, is_captions, is_recording
from ponder.errors import InvalidInput
from ponder.folders.credentials import HOLDS_CREDENTIALS, holds_credentials
from ponder.v1.retrieval_pb2 import INGEST_STATUS_FAILED, INGEST_STATUS_SKIPPED, IngestOutcome
from ponder.v1.sources_pb2 import SourceCredentials, Sync
from ponder_retrieval.catalogue.sources import Claim, KnownFile, Status
from ponder_retrieval.ingesting.jobs import Jobs
from ponder_retrieval.ingesting.uploads import SentFile
from ponder_retrieval.library import Library
from ponder_retrieval.reading import abilities
from ponder_retrieval.sources import losses
from ponder_retrieval.sources.addresses import root_of
from ponder_retrieval.sources.connector import Connector, Item, Listing, Unwanted, reason_of
from ponder_retrieval.sources.sealing import without
from ponder_retrieval.sources.sending import send

_MOST_CRASHES = 3
_FATAL = f"Ponder has stopped {_MOST_CRASHES} times while reading it. It is left until it changes."

Fetched = tuple[Item, SentFile]


class _Overtaken(Exception):
    """The listing is out of date, and much of it is still to be sent."""


class Syncing:
    def __init__(self, library: Library, jobs: Jobs, claim: Claim, *, lasts: bool) -> None:
        self.sync = Sync()
        # What the source stands at, once nothing is left to do.
        self.mark = ""
        # Set by whoever sees the source change.
        self.is_behind = False
        self._library, self._jobs, self._claim, self._lasts = library, jobs, claim, lasts
        self._held = library.catalogue.sources
        self._root = root_of(claim.kept.source)
        self._credentials = SourceCredentials()
        self._abilities = ""
        self._known: dict[str, KnownFile] = {}
        # The paths of the missing files, by their bytes, and of those that have turned up.
        self._twins: defaultdict[str, list[str]] = defaultdict(list)
        self._moved: set[str] = set()
        # They changed during this sync, so somebody may be waiting to ask about them.
        self._urgent: set[str] = set()

    async def run(self, connector: Connector, credentials: SourceCredentials) -> None:
        self._credentials = credentials
        self._abilities = (await asyncio.to_thread(abilities)).decode()
        if connector.mark and self._claim.mark == f"{connector.mark} {self._abilities}":
            self.mark = self._claim.mark
            return
        self._known = await self._held.files(self._claim)
        if self._claim.follows_a_crash:
            pending = [each for each in self._known.values() if each.status == "pending"]
            await self._note([replace(each, crashes=each.crashes + 1) for each in pending])

        listing = await self._catch_up(connector)
        fetched = (self._known[item.path].version for item in listing.items)
        if connector.mark and not self.sync.warning and all(fetched):
            self.mark = f"{connector.mark} {self._abilities}"

    async def _catch_up(self, connector: Connector) -> Listing:
        """An edit waits for one batch of a long sync, and not for all of it."""
        earlier: dict[str, str] | None = None
        while True:
            self.is_behind = False
            listing = await connector.list(self._known)
            versions = {item.path: item.version for item in listing.items}
            if earlier is not None:
                self._urgent.update(path for path, _ in versions.items() - earlier.items())
            earlier = versions
            with suppress(_Overtaken):
                await self._follow(connector, listing)
                return listing

    async def _follow(self, connector: Connector, listing: Listing) -> None:
        """What is missing goes last, since it may turn up under another name."""
        before, is_confirmed = dict(self._known), self._claim.drops_missing
        absent = losses.absences(before, listing)
        self._twins.clear()
        self._moved.clear()
        await self._note_what_is_unread(listing)
        await self._drop(absent.unwanted, listing)
        is_a_front = listing.may_be_a_front and losses.why_emptied(before, listing, absent.missing)
        if is_confirmed or not is_a_front:
            for path in sorted(absent.missing):
                self._twins[before[path].fingerprint].append(path)
            await self._bring_up_to_date(connector, listing.items)
        gone = absent.missing - self._moved
        doubt = losses.why_partial(listing, absent.unseen) or losses.why_emptied(
            before, listing, gone
        )
        if doubt and not is_confirmed:
            self.sync.MergeFrom(Sync(missing=len(gone), warning=f"{doubt} Nothing was dropped."))
        else:
            await self._drop(gone, listing)
            await self._bring_up_to_date(connector, self._uncaptioned(listing, absent), again=True)

    async def _note_what_is_unread(self, listing: Listing) -> None:
        """And forget what is no longer there, unless it has documents."""
        unread = [self._unread(path, "skipped", why) for path, why in listing.skipped.items()]
        unread += [self._unread(path, "failed", why) for path, why in listing.problems.items()]
        there = {item.path for item in listing.items}
        unread = [each for each in unread if each.path not in there]
        there |= {each.path for each in unread}
        gone = [p for p, each in self._known.items() if p not in there and not each.fingerprint]
        await self._note(unread, gone)

    async def _bring_up_to_date(
        self, connector: Connector, items: Iterable[Item], *, again: bool = False
    ) -> None:
        batch: list[Fetched] = []
        renoted = []
        # A confirmation must not come to cover a later listing's losses.
        may_give_way = not (again or self._claim.drops_missing)
        for item in sorted(items, key=self._turn_of):
            known = self._known.get(item.path) or KnownFile(item.path)
            if not again and self._is_current(item, known):
                renoted.append(replace(known, note=item.note))
            elif known.crashes >= _MOST_CRASHES:
                await self._note([self._settled(item, "failed", _FATAL, known.fingerprint)])
            elif sent := await self._fetch(connector, item):
                if known.crashes or is_recording(item.path):  # Alone, so that it is known which.
                    await self._send(batch)
                    await self._send([(item, sent)])
                    continue
                batch.append((item, sent))
                if len(batch) == BATCH_FILES or sum(each.size for _, each in batch) > BATCH_BYTES:
                    await self._send(batch)
                    if may_give_way and self.is_behind:
                        raise _Overtaken
        await self._send(batch)
        await self._note(renoted)

    def _turn_of(self, item: Item) -> tuple[int, bool, str]:
        return slowness_of(item.path), item.path not in self._urgent, item.path

    def _is_current(self, item: Item, known: KnownFile) -> bool:
        return (
            known.version == item.version
            and known.is_asked_for == item.is_asked_for
            and known.abilities in ("", self._abilities)
        )

    async def _fetch(self, connector: Connector, item: Item) -> SentFile | None:
        sent = SentFile(self._root + item.path, url=item.url)

        def write(part: bytes) -> None:
            if reason := why_too_large(sent.size + len(part), item.path):
                raise InvalidInput(reason)
            sent.add(part)

        try:
            await connector.fetch(item, write)
            if not item.is_asked_for and await asyncio.to_thread(
                lambda: holds_credentials(item.path, b"".join(sent.parts))
            ):
                raise Unwanted(HOLDS_CREDENTIALS)
        except Unwanted as why:
            self.sync.dropped += bool(self._fingerprint_of(item.path))
            unread = self._settled(item, "skipped", str(why), "")
        except InvalidInput as error:
            unread = self._settled(item, "failed", str(error), self._fingerprint_of(item.path))
        except Exception as error:  # It may pass, so the next sync tries again.
            unread = self._unread(item.path, "failed", reason_of(error))
        else:
            # One that a stopped sync was sending has a fingerprint, and perhaps no documents.
            known = self._known.get(item.path) or KnownFile(item.path)
            if not (known.fingerprint and known.version) and (
                twins := self._twins[sent.fingerprint]
            ):
                name = item.path.rpartition("/")[2]
                twins.remove(old := min(twins, key=lambda path: path.rpartition("/")[2] != name))
                sent.moved_from = self._root + old
            return sent
        sent.close()
        await self._note([unread])
        return None

    async def _send(self, batch: list[Fetched]) -> None:
        """And empty it."""
        if not batch:
            return
        had = {item.path: self._fingerprint_of(item.path) for item, _ in batch}
        await self._note(
            [
                KnownFile(
                    item.path,
                    fingerprint=had[item.path] or sent.fingerprint,
                    crashes=self._known.get(item.path, KnownFile("")).crashes,
                )
                for item, sent in batch
            ]
        )
        outcomes = await send(self._jobs, self._claim, [s for _, s in batch], lasts=self._lasts)
        left = [sent.moved_from.removeprefix(self._root) for _, sent in batch if sent.moved_from]
        self._moved.update(left)
        files = [
            self._sent(item, sent, had[item.path], outcomes[sent.name]) for item, sent in batch
        ]
        await self._note(files, left)
        batch.clear()

    def _sent(
        self, item: Item, sent: SentFile, had: str, outcomes: Sequence[IngestOutcome]
    ) -> KnownFile:
        failures = [each.error for each in outcomes if each.status == INGEST_STATUS_FAILED]
        skips = [each.error for each in outcomes if each.status == INGEST_STATUS_SKIPPED]
        if len(failures) + len(skips) == len(outcomes):
            reasons = failures or skips or [""]
            return self._settled(item, "failed" if failures else "skipped", reasons[0], had)
        if sent.moved_from:
            self.sync.moved += 1
        elif not had:
            self.sync.added += 1
        else:
            self.sync.replaced += had != sent.fingerprint
        if failures:
            more = f" {len(failures) - 1:,} more of its parts failed." if failures[1:] else ""
            return self._settled(item, "failed", failures[0] + more, sent.fingerprint)
        return self._settled(item, "indexed", "", sent.fingerprint)

    async def _drop(self, paths: Collection[str], listing: Listing) -> None:
        skipped = [replace(self._known[p], fingerprint="") for p in paths if p in listing.skipped]
        await self._note(skipped, [path for path in paths if path not in listing.skipped])
        self.sync.dropped += len(paths)

    def _uncaptioned(self, listing: Listing, absent: losses.Absences) -> list[Item]:
        """The recordings that have lost their captions. Sent again, they are transcribed."""
        captions = list(filter(is_captions, absent.missing | absent.unwanted))
        return [i for i in listing.items if any(belong_together(i.path, c) for c in captions)]

    def _settled(self, item: Item, status: Status, reason: str, fingerprint: str) -> KnownFile:
        """Not to be fetched again until it changes or, if it was not read, until Ponder does."""
        tried_with = "" if status == "indexed" else self._abilities
        return KnownFile(
            *(item.path, status, item.version, fingerprint, reason, tried_with),
            is_asked_for=item.is_asked_for,
            note=item.note,
        )

    def _unread(self, path: str, status: Status, reason: str) -> KnownFile:
        """It keeps whatever documents it has."""
        known, reason = self._known.get(path) or KnownFile(path), without(self._credentials, reason)
        return replace(known, status=status, version="", reason=reason)

    def _fingerprint_of(self, path: str) -> str:
        return self._known[path].fingerprint if path in self._known else ""

    async def _note(self, files: Sequence[KnownFile], forgotten: Sequence[str] = ()) -> None:
        changed = [each for each in files if each != self._known.get(each.path)]
        if await self._held.note_files(self._claim, self._root, changed, forgotten):
            await self._library.tidy(self._claim.kept.organisation)
        self._known.update((each.path, each) for each in changed)
        for path in forgotten:
            del self._known[path]
