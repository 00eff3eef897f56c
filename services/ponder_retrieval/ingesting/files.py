"""Decides what a file that was sent means for the documents that are held."""

import asyncio
from dataclasses import dataclass, field
from io import BytesIO
from typing import Literal

from ponder.calls import Call
from ponder.conventions.formats import CONTAINERS, format_of, why_too_large
from ponder.conventions.readers import Readers, admits, as_field
from ponder.errors import InvalidInput
from ponder.threads import in_its_own_thread
from ponder.v1.documents_pb2 import Document
from ponder.v1.retrieval_pb2 import FileProgress, IngestOutcome
from ponder_retrieval.catalogue import Catalogue
from ponder_retrieval.catalogue.records import Held, is_source
from ponder_retrieval.catalogue.transaction import key_of
from ponder_retrieval.ingesting.transcribing import Transcription
from ponder_retrieval.ingesting.uploads import SentFile
from ponder_retrieval.reading import Read, failure, read_file
from ponder_retrieval.reading.recording import described, with_words


@dataclass
class Origin:
    """What is known of documents from the file that they came in, if they did."""

    file: str | None = None
    fingerprint: str | None = None
    # They take the place of others, and a search must see either all of those or all of these.
    all_at_once: bool = False
    # By id, the name or id that it came with and that another document has.
    renamed: dict[str, str] = field(default_factory=dict)
    # The name under which the file was kept before it moved, and by id what each was there.
    moved_from: str | None = None
    predecessors: dict[str, Held] = field(default_factory=dict)
    # For a new document that names none: a new line or a new draft is as private as the last.
    readers: Readers = None
    # By id, the readers of a line that may now be any of the file's lines, if it has changed.
    narrowest: dict[str, Readers] = field(default_factory=dict)
    # The ids of held documents that must not be replaced yet.
    spared: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class FileReading:
    catalogue: Catalogue
    call: Call
    job_id: str
    collection: str
    sent: SentFile
    # The name under which it is kept, and the documents that it has there so far.
    name: str
    held: list[Held]
    # By id, the bytes of each document that is a whole file, once it has been read.
    originals: dict[str, bytes] = field(default_factory=dict)

    async def read(self, content: bytes) -> list[Read]:
        if reason := why_too_large(self.sent.size):
            return [failure(self.name, self.sent.name, reason)]
        return await in_its_own_thread(
            lambda: list(read_file(self.sent.name, content, self.name, self.originals))
        )

    async def read_recording(self, transcription: Transcription, progress: FileProgress) -> Read:
        """It is kept, and has its words only if they were heard before, or it replaces another."""
        sent, recordings = self.sent, self.catalogue.recordings(self.call.organisation)
        file, key = sent.spool or BytesIO(), (self.collection, sent.fingerprint)
        old = next(iter(self.held or await self._moved_documents()), None)
        try:
            document = await asyncio.to_thread(described, file, self.name, sent.name)
        except InvalidInput as error:
            return failure(self.name, sent.name, str(error))
        await recordings.keep(self.job_id, *key, file)
        if old and old.fingerprint != sent.fingerprint and old.document.HasField("recording"):
            new = Held(
                Document(readers=as_field(old.readers)),
                owner=old.owner,
                fingerprint=sent.fingerprint,
            )
            new.document.MergeFrom(document)
            try:
                heard = await transcription.hear_first(new, old, progress)
            except InvalidInput as error:
                return failure(self.name, sent.name, str(error))
        elif old and not old.document.passage_count:  # It may have captions.
            document.recording.CopyFrom(old.document.recording)
            return document
        else:
            heard = await recordings.heard(*key)
        return await asyncio.to_thread(with_words, document, heard)

    def awaited(
        self, recording: Read, origin: Origin, progress: FileProgress
    ) -> Literal["new", "held"] | None:
        """Marks the progress of one that has no words yet."""
        if not isinstance(recording, Document) or recording.text:
            return None
        length = recording.recording.duration_ms or None
        progress.MergeFrom(FileProgress(transcribed_ms=0, duration_ms=length))
        before = [*self.held, *origin.predecessors.values()]
        return "held" if any(each.fingerprint == origin.fingerprint for each in before) else "new"

    def has_members(self) -> bool:
        return format_of(self.name) in CONTAINERS

    def last_good_versions(self, failures: list[IngestOutcome]) -> dict[str, str]:
        """Of the files inside it that can no longer be read, and of those inside them."""
        failed = tuple(f"{outcome.id}#" for outcome in failures)
        return {each.id: each.version for each in self.held if f"{each.id}#".startswith(failed)}

    async def origin(self, found: list[Read]) -> Origin:
        """Also gives another id to each line whose own is another document's."""
        documents = [item for item in found if isinstance(item, Document)]
        moved = await self._moved_documents()
        origin = Origin(self.name, self.sent.fingerprint, all_at_once=bool(self.held or moved))
        origin.moved_from = moved[0].file if moved else None
        origin.predecessors = {self._after_the_move(each): each for each in moved}
        origin.readers = await self._readers_of_its_kin(moved)
        if self.name != self.sent.name:
            origin.renamed[self.name] = self.sent.name
        if lines := [each for each in documents if not self._named(each.id)]:
            files = [self.name, *filter(None, [origin.moved_from])]
            placed = await self.catalogue.place_lines(
                self.call.organisation, self.job_id, files, [line.id for line in lines]
            )
            origin.renamed |= {new: own for own, new in placed.items() if new != own}
            for line in lines:
                line.id = placed[line.id]
        # Lines without ids go by their numbers. If a damaged file has shifted those, one of them
        # could take the place of the last good copy of the line that is damaged.
        if len(documents) < len(found) != len(self.held):
            origin.spared = {each.id for each in self.held if self._is_numbered(each.id)}
        if not any(each.HasField("readers") for each in documents):
            origin.narrowest = self._narrowest_readers(documents)
        return origin

    def _narrowest_readers(self, documents: list[Document]) -> dict[str, Readers]:
        """Readers that were set on a numbered line must not be left behind when lines shift."""
        lists = {each.readers for each in self.held if self._is_numbered(each.id)}
        if len(lists) < 2:
            return {}
        common = set.intersection(*(set(each) for each in lists if each is not None))
        return {d.id: tuple(sorted(common)) for d in documents if self._is_numbered(d.id)}

    async def _moved_documents(self) -> list[Held]:
        """Only a person's own file can have moved, and only to where nothing is held."""
        there = (
            await self._at(self.sent.moved_from) if self.sent.moved_from and not self.held else []
        )
        for owner in (key_of(self.call.user), *([] if is_source(self.call.user) else [""])):
            if own := [each for each in there if each.owner == owner and each.file]:
                return own if all(admits(each.readers, self.call) for each in own) else []
        return []

    async def _readers_of_its_kin(self, moved: list[Held]) -> Readers:
        kin, owner = self.held or moved, key_of(self.call.user)
        if not kin and is_source(owner):  # A file may be gone for a moment, as on another branch.
            kin = [
                each for each in await self._at(self.sent.name, former=True) if each.owner == owner
            ]
        if not kin and self.name != self.sent.name:
            kin = [
                each
                for each in await self._at(self.sent.name)
                if (admits(each.readers, self.call) or each.owner == owner)
                and not (is_source(owner) and is_source(each.owner))
            ]
        audiences = {each.readers for each in kin}
        return audiences.pop() if len(audiences) == 1 else None

    async def _at(self, path: str, *, former: bool = False) -> list[Held]:
        organisation = self.call.organisation
        return await self.catalogue.at_path(organisation, self.collection, path, former=former)

    def _is_numbered(self, document_id: str) -> bool:
        return self._named(document_id) and document_id.removeprefix(f"{self.name}#").isdecimal()

    def _named(self, document_id: str) -> bool:
        """Whether an id is made of the file's name."""
        return document_id == self.name or document_id.startswith(f"{self.name}#")

    def _after_the_move(self, moved: Held) -> str:
        old = moved.file or ""
        if key_of(moved.id) == old:
            return self.name
        return (
            self.name + moved.id.removeprefix(old) if moved.id.startswith(f"{old}#") else moved.id
        )
