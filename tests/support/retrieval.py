"""The retrieval service called directly, with an embedder that a test can watch and hold."""

import asyncio
import json
from contextlib import asynccontextmanager
from types import SimpleNamespace

from ponder.calls import Call, acting_as
from ponder.codec import word_for
from ponder.errors import PonderError
from ponder.models.queue import Priority
from ponder.settings import Settings
from ponder.v1 import files_pb2 as files
from ponder.v1 import retrieval_pb2 as pb
from ponder.v1.documents_pb2 import Document
from ponder.v1.gathering_pb2 import CheckDocumentsRequest
from ponder.v1.runs_pb2 import RUN_STATUS_RUNNING
from ponder.v1.search_pb2 import SEARCH_MODE_HYBRID, Question
from ponder_retrieval.service import open_service
from tests.support.waiting import IN_PROCESS_PATIENCE_SECONDS

ADA, BO = Call("acme", "ada"), Call("acme", "bo")


class Gate:
    """Lets `passes` callers through, and holds the rest until it is opened."""

    def __init__(self, passes=0):
        self._passes = passes
        self.reached, self._opened = asyncio.Event(), asyncio.Event()

    async def __call__(self):
        self._passes -= 1
        if self._passes < 0:
            self.reached.set()
            # A failed test never opens it.
            await asyncio.wait_for(self._opened.wait(), IN_PROCESS_PATIENCE_SECONDS)

    def open(self):
        self._opened.set()


class WatchedEmbedder:
    """A real embedder. With fewer dimensions or tokens, it stands for another model."""

    def __init__(self, real, **differences):
        self._real = real
        self.embedded, self.gate = [], None
        vars(self).update(differences)

    def __getattr__(self, name):
        return getattr(self._real, name)

    async def embed(self, texts, usage, priority=Priority.QUESTION):
        if priority == Priority.INGESTION:
            self.embedded += texts
            if self.gate:
                await self.gate()
        return (await self._real.embed(texts, usage, priority))[:, : self.dimensions]


class Retrieval:
    def __init__(self, service):
        self.service = service
        self.library = service._library

    async def put(self, **texts):
        """Documents by id. Gives their statuses."""
        parts = [pb.IngestRequest(document=Document(id=k, text=v)) for k, v in texts.items()]
        return statuses(await self.ingest(parts))

    async def send(self, files, *, moves=(), **options):
        """Texts or bytes by name, or pairs of those. `moves` gives old names by new ones."""
        parts = [pb.IngestRequest(options=pb.IngestOptions(**options))]
        for name, text in files.items() if isinstance(files, dict) else files:
            parts += [
                pb.IngestRequest(file_name=name),
                pb.IngestRequest(moved_from=dict(moves).get(name, "")),
                pb.IngestRequest(file_content=text.encode() if isinstance(text, str) else text),
            ]
        return await self.ingest(parts)

    async def job(self, job, until=lambda job: job.status != RUN_STATUS_RUNNING):
        async with asyncio.timeout(IN_PROCESS_PATIENCE_SECONDS):
            while True:
                job = (await self.service.GetJob(pb.GetJobRequest(id=job.id), None)).job
                if until(job):
                    return job
                await asyncio.sleep(0.01)

    async def search(self, **conditions):
        question = Question(query="the fox", mode=SEARCH_MODE_HYBRID, limit=100, filter=conditions)
        request = pb.RetrievalServiceSearchRequest(question=question)
        return (await self.service.Search(request, None)).result

    async def found(self, **conditions):
        return sorted(passage.text for passage in (await self.search(**conditions)).results)

    async def delete(self, name, *, purge=False):
        await self.service.DeleteDocument(pb.DeleteDocumentRequest(id=name, purge=purge), None)

    async def ask(self, method, request):
        """The reply, or the parts of one that is a stream."""
        reply = getattr(self.service, method)(request, None)
        return [part async for part in reply] if hasattr(reply, "__aiter__") else await reply

    async def tries(self, method, request):
        """The reply, or the kind of error."""
        try:
            return await self.ask(method, request)
        except PonderError as error:
            return type(error)

    async def listed(self, limit=100):
        request, found = pb.ListDocumentsRequest(limit=limit), []
        while True:
            page = await self.ask("ListDocuments", request)
            found += page.documents
            if not page.next_cursor:
                return found
            assert page.next_cursor == page.documents[-1].id
            request.cursor = page.next_cursor

    async def ids(self, limit=100):
        return [document.id for document in await self.listed(limit)]

    async def readers(self):
        return {d.id: d.readers.values or None for d in await self.listed()}

    async def set_readers(self, readers, **place):
        await self.ask("PutReaders", files.PutReadersRequest(readers=readers, **place))

    async def readable(self, *ids):
        keys = [{"collection": "default", "id": name} for name in ids]
        reply = await self.ask("CheckDocuments", CheckDocumentsRequest(documents=keys))
        return [each.key.id for each in reply.readable]

    async def ingest(self, parts):
        async def stream():
            for part in parts:
                yield part

        return (await self.service.Ingest(stream(), None)).job


def lines(**texts):
    return "\n".join(json.dumps({"id": name, "text": text}) for name, text in texts.items())


def statuses(job):
    return [word_for(pb.IngestStatus, outcome.status) for outcome in job.documents]


@asynccontextmanager
async def open_retrieval(data, models, embedder, upkeep_ms=60_000, transcriber=None, **settings):
    async def chosen():
        return embedder

    runtime = SimpleNamespace(
        settings=Settings(ponder_data=data, ponder_ingestion_lease_ms=upkeep_ms, **settings),
        models=SimpleNamespace(
            embedder=chosen, reranker=models.reranker, transcriber=transcriber or models.transcriber
        ),
        lasts=True,
    )
    with acting_as(Call("acme", role="admin")):
        async with open_service(runtime) as service:
            retrieval = Retrieval(service)
            # The setting has set the upkeep's pace. A lease that short would fail a slow job.
            retrieval.library.catalogue.lease_seconds = IN_PROCESS_PATIENCE_SECONDS
            yield retrieval
