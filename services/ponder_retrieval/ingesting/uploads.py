"""What an Ingest call has sent."""

import hashlib
from collections import deque
from collections.abc import AsyncIterable
from dataclasses import dataclass, field
from tempfile import TemporaryFile
from typing import IO

from ponder.conventions.days import checked_day
from ponder.conventions.formats import MAX_RECORDING_BYTES, why_too_large
from ponder.conventions.recordings import is_recording
from ponder.disk import no_room
from ponder.errors import InvalidInput
from ponder.v1.documents_pb2 import Document
from ponder.v1.retrieval_pb2 import IngestOptions, IngestRequest

MAX_UPLOAD_BYTES = 512 * 2**20
"""The size of one gRPC upload, apart from recordings."""
MAX_FILES = 10_000
"""The files of one gRPC upload."""


@dataclass
class SentFile:
    name: str
    moved_from: str = ""
    url: str = ""  # of its original, which only a source knows
    size: int = 0
    parts: list[bytes] = field(default_factory=list)  # none, once it is too large

    def __post_init__(self) -> None:
        self._digest = hashlib.sha256()
        # A recording waits on disk, in a file that has no name and goes when it is closed.
        self.spool: IO[bytes] | None = None

    @property
    def fingerprint(self) -> str:
        return self._digest.hexdigest()

    def add(self, part: bytes) -> None:
        self._digest.update(part)
        self.size += len(part)
        if is_recording(self.name):
            try:
                self.spool = self.spool or TemporaryFile()  # noqa: SIM115
                self.spool.write(part)
                self.spool.flush()
            except OSError as error:
                raise no_room(error) from error
        elif why_too_large(self.size):
            self.parts.clear()
        else:
            self.parts.append(part)

    def close(self) -> None:
        if self.spool:
            self.spool.close()

    def take_content(self) -> bytes:
        content = b"".join(self.parts)
        self.parts.clear()
        return content


@dataclass
class Upload:
    options: IngestOptions = field(default_factory=IngestOptions)
    documents: list[Document] = field(default_factory=list)
    files: deque[SentFile] = field(default_factory=deque)

    @classmethod
    async def receive(cls, parts: AsyncIterable[IngestRequest]) -> "Upload":
        upload, size, recorded = cls(), 0, 0
        async for part in parts:
            match part.WhichOneof("part"):
                case "options":
                    upload.options = part.options
                case "document":
                    upload.documents.append(part.document)
                case "file_name":
                    upload.files.append(SentFile(part.file_name))
                case "file_content" if upload.files:
                    upload.files[-1].add(part.file_content)
                case "moved_from" if upload.files:
                    upload.files[-1].moved_from = part.moved_from
                case _:
                    raise InvalidInput("Send a file's name before its content.", field="file_name")
            if part.file_content and is_recording(upload.files[-1].name):
                recorded += len(part.file_content)
            else:
                size += part.ByteSize()
            if recorded > MAX_RECORDING_BYTES:
                limit = f"{MAX_RECORDING_BYTES >> 30} GiB"
                raise InvalidInput(f"The upload has over {limit} of recordings. Send less at once.")
            if size > MAX_UPLOAD_BYTES or len(upload.files) > MAX_FILES:
                raise InvalidInput(
                    f"The upload is over {MAX_UPLOAD_BYTES >> 20} MiB or {MAX_FILES:,} files. "
                    "Send it in smaller parts."
                )
        if not upload.documents and not upload.files:
            raise InvalidInput("Send at least one document or file.", field="documents")
        if upload.options.HasField("date"):
            upload.options.date = checked_day(upload.options.date, "date", with_time=True)
        return upload
