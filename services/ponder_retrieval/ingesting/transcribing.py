"""The end of a job that brought recordings: they are held by now, and are given their words.

All that it needs is in the job's record and the catalogue, so it can carry on after a crash.
Only a recording that replaces another is heard before it is held, so that the other stays whole.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from tempfile import TemporaryFile
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from ponder.calls import Call, acting_as
from ponder.conventions.formats import path_of
from ponder.conventions.recordings import is_captions
from ponder.disk import no_room
from ponder.errors import FailedPrecondition, InvalidInput, Unavailable
from ponder.providers.failures import ProviderError
from ponder.v1 import retrieval_pb2 as pb
from ponder.v1.runs_pb2 import RUN_STATUS_COMPLETED, RUN_STATUS_FAILED, RUN_STATUS_RUNNING
from ponder.v1.speech_pb2 import Stretch
from ponder_retrieval.catalogue.recordings import Recordings
from ponder_retrieval.catalogue.records import Held, Revision
from ponder_retrieval.ingesting.revising import index_changes, revised
from ponder_retrieval.library import Library
from ponder_retrieval.library.recordings import beside, captions_for
from ponder_retrieval.reading import failure
from ponder_retrieval.reading.recording import is_whole, with_words

if TYPE_CHECKING:
    from ponder.speech.listening import Transcriber

# They take turns, window by window, so a voice note need not wait for an afternoon's meeting.
_HEARD_AT_ONCE = 4
# After as many, one makes way for another that waits. It then has to fetch its file again.
_WINDOWS_IN_A_TURN = 10
_WATCHING_SECONDS = 1
_OVERTAKEN = "The recording that it was to replace was replaced or deleted meanwhile."


@dataclass
class Ears:
    """What a process's transcriptions share."""

    transcriber: Callable[[], Awaitable["Transcriber"]]
    room: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(_HEARD_AT_ONCE))
    # By organisation, collection and fingerprint.
    turns: WeakValueDictionary[tuple[str, ...], asyncio.Lock] = field(
        default_factory=WeakValueDictionary
    )
    wanted: int = 0

    @asynccontextmanager
    async def place(self) -> AsyncIterator[None]:
        self.wanted += 1
        try:
            async with self.room:
                yield
        finally:
            self.wanted -= 1

    def must_make_way(self, windows_heard: int) -> bool:
        return windows_heard >= _WINDOWS_IN_A_TURN and self.wanted > _HEARD_AT_ONCE


class _NoTranscriber(Exception):
    """There is no model, or none that can be had."""


# Unlike a store that fails, they fail only the recording.
_ITS_OWN_FAULTS = (InvalidInput, ProviderError, _NoTranscriber)


def name_of(file: pb.FileProgress) -> str:
    return file.kept_as or file.name


def unheard(job: pb.Job) -> list[pb.FileProgress]:
    return [each for each in job.files if each.HasField("transcribed_ms") and not each.done]


@dataclass(frozen=True)
class Transcription:
    library: Library
    ears: Ears
    organisation: str
    job: pb.Job

    async def run(self) -> None:
        for name in filter(is_captions, map(name_of, self.job.files)):
            for recording in await beside(self._recordings, self.job.collection, name):
                if recording.document.passage_count and await self._captions_for(recording):
                    await self._give_words(recording, [])
        for progress in sorted(unheard(self.job), key=lambda each: each.duration_ms):
            name = name_of(progress)
            outcome = next(each for each in self.job.documents if each.id == name)
            try:
                await self._finish(progress, outcome)
            except _ITS_OWN_FAULTS as error:
                outcome.CopyFrom(failure(name, outcome.source, str(error)))
            failed = outcome.status == pb.INGEST_STATUS_FAILED
            await self._recordings.settle(self.job.id, name, failed=failed)
            await self._recordings.sweep()
            progress.status = RUN_STATUS_FAILED if failed else RUN_STATUS_COMPLETED
            progress.done, self.job.done = 1, self.job.done + 1

    async def hear_first(self, new: Held, old: Held, progress: pb.FileProgress) -> list[Stretch]:
        """Nothing, if it has captions. Raises InvalidInput if it must not take the old's place."""
        key = self.job.collection, new.fingerprint or ""

        async def is_wanted() -> bool:
            now = await self._held(old.id)
            if not now or now.fingerprint not in (old.fingerprint, new.fingerprint):
                raise InvalidInput(_OVERTAKEN)
            return not await self._captions_for(new)

        await self._recordings.hold_over(*key)
        progress.MergeFrom(pb.FileProgress(duration_ms=new.document.recording.duration_ms or None))
        try:
            while await is_wanted():
                if is_whole(heard := await self._recordings.heard(*key)):
                    return heard
                progress.transcribed_ms = heard[-1].end_ms if heard else 0
                with acting_as(Call(self.organisation)):  # Without the upload's deadline.
                    await self._hear(new, progress, is_wanted)
            return []
        except _ITS_OWN_FAULTS as error:
            await self._recordings.give_up(self.job.id, *key)
            if not await self._held(old.id):  # A purge cannot take what a job is still storing.
                await self.library.catalogue.scrub()
            raise InvalidInput(str(error)) from error
        finally:
            progress.ClearField("transcribed_ms")
            progress.ClearField("duration_ms")

    @cached_property
    def _recordings(self) -> Recordings:
        return self.library.catalogue.recordings(self.organisation)

    async def _finish(self, progress: pb.FileProgress, outcome: pb.IngestOutcome) -> None:
        """Anything may happen to the document meanwhile, so it is looked up after each step."""
        progress.status = RUN_STATUS_RUNNING
        while held := await self._held(outcome.id):
            if held.document.passage_count:
                outcome.passages = held.document.passage_count
                if held.document.warnings.values:
                    outcome.warnings.CopyFrom(held.document.warnings)
                if outcome.status == pb.INGEST_STATUS_UNCHANGED:
                    outcome.status = pb.INGEST_STATUS_ADDED
                return
            if captions := await self._captions_for(held):
                outcome.captions = path_of(captions.id).name
                return
            heard = await self._recordings.heard(self.job.collection, held.fingerprint or "")
            progress.transcribed_ms = heard[-1].end_ms if heard else 0
            if is_whole(heard):
                await self._give_words(held, heard)
            else:
                await self._hear(held, progress, partial(self._needs_words, held))
        outcome.status = pb.INGEST_STATUS_DELETED

    async def _hear(
        self, held: Held, progress: pb.FileProgress, is_wanted: Callable[[], Awaitable[bool]]
    ) -> None:
        try:
            transcriber = await self.ears.transcriber()
        except (Unavailable, FailedPrecondition) as error:
            raise _NoTranscriber(error) from error
        from ponder.speech.listening import listen

        key = self.job.collection, held.fingerprint or ""
        turn = self.ears.turns.setdefault((self.organisation, *key), asyncio.Lock())
        if turn.locked():  # Another job is at the same file, as when it is sent again.
            await asyncio.sleep(_WATCHING_SECONDS)
            return
        async with turn, self.ears.place():
            heard = await self._recordings.heard(*key)
            if is_whole(heard) or not await is_wanted():
                return
            with TemporaryFile() as file:
                try:
                    async for part in self._recordings.content(
                        *key, 0, held.document.recording.size
                    ):
                        file.write(part)
                except OSError as error:
                    raise no_room(error) from error
                except Unavailable:
                    if await is_wanted():
                        raise
                    return
                number = len(heard)
                async with aclosing(listen(file, transcriber, await self._terms(), heard)) as more:
                    async for stretch in more:
                        added = await self._recordings.add_heard(
                            self.job.id, key[1], number, stretch
                        )
                        if not (added and await is_wanted()):
                            return
                        number, progress.transcribed_ms = number + 1, stretch.end_ms
                        if self.ears.must_make_way(number - len(heard)):
                            return

    async def _needs_words(self, then: Held) -> bool:
        now = await self._held(then.id)
        return bool(
            now and now.fingerprint == then.fingerprint and not await self._captions_for(now)
        )

    async def _give_words(self, held: Held, heard: Sequence[Stretch]) -> None:
        library = self.library
        edition = await asyncio.to_thread(
            lambda: revised(library, held, with_words(held.document, heard))
        )
        if heard and not edition.passages:
            raise InvalidInput("No words were heard in it.")

        async def write() -> None:
            await index_changes(library, self.organisation, self.job, edition)
            revisions = [Revision(held, edition)]
            await library.catalogue.revise(self.organisation, self.job.id, revisions)
            await library.tidy(self.organisation)

        # A write that outlived its job could add entries that nothing would ever remove.
        writing = asyncio.create_task(write())
        try:
            await asyncio.shield(writing)
        finally:
            await asyncio.gather(asyncio.shield(writing), return_exceptions=True)

    async def _held(self, name: str) -> Held | None:
        """Not one that was deleted since the job began, even if it has been sent again."""
        found = await self._recordings.open_to(self.job.id, name)
        return found if found and found.document.HasField("recording") else None

    async def _captions_for(self, recording: Held) -> Held | None:
        return await captions_for(self._recordings, self.job.collection, recording)

    async def _terms(self) -> list[str]:
        """What the corpus says comes first, since the model has room for only so many."""
        profiles = await self.library.catalogue.profiles(self.organisation, [self.job.collection])
        entries = [entry.terms for profile in profiles for entry in profile.glossary]
        first, others = (terms[0] for terms in entries if terms), (t for e in entries for t in e)
        return list(dict.fromkeys([*first, *others]))
