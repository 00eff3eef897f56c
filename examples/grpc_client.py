"""An internal gRPC client. It indexes files, searches them and streams an answer, with no gateway.

    PONDER_API_KEY=KEY python examples/grpc_client.py RETRIEVAL ORCHESTRATION QUESTION [FILE...]

RETRIEVAL and ORCHESTRATION are the addresses that `ponder serve` prints. It needs only grpcio and
the stubs, so a client in another language, built from protos/, makes the same calls.
"""

import argparse
import asyncio
import os
import sys
from collections.abc import Iterator
from pathlib import Path

import grpc

from ponder.v1.orchestration_pb2 import AskStreamRequest, SearchRequest
from ponder.v1.orchestration_pb2_grpc import OrchestrationServiceStub
from ponder.v1.retrieval_pb2 import IngestOptions, IngestRequest, IngestStatus
from ponder.v1.retrieval_pb2_grpc import RetrievalServiceStub
from ponder.v1.search_pb2 import Question, SearchMode

PART_BYTES = 2**20
# The key decides the organisation. A server without keys needs none.
KEY = os.environ.get("PONDER_API_KEY")
METADATA = (("authorization", f"Bearer {KEY}"),) if KEY else ()


def parts_of(files: list[Path]) -> Iterator[IngestRequest]:
    """Options first, then each file as its name and its content. The name becomes its id."""
    yield IngestRequest(options=IngestOptions(collection="default"))
    for path in files:
        yield IngestRequest(file_name=str(path.absolute()))
        with path.open("rb") as file:
            while content := file.read(PART_BYTES):
                yield IngestRequest(file_content=content)


async def ingest(address: str, files: list[Path]) -> None:
    async with grpc.aio.insecure_channel(address) as channel:
        reply = await RetrievalServiceStub(channel).Ingest(parts_of(files), metadata=METADATA)
    # The call succeeds even where a file fails, so read each outcome.
    for outcome in reply.job.documents:
        print(IngestStatus.Name(outcome.status), outcome.id, outcome.error)
    if reply.job.HasField("error"):
        sys.exit(reply.job.error.message)


async def search_and_ask(address: str, query: str) -> None:
    async with grpc.aio.insecure_channel(address) as channel:
        orchestration = OrchestrationServiceStub(channel)

        question = Question(query=query, mode=SearchMode.SEARCH_MODE_HYBRID, limit=3)
        found = await orchestration.Search(
            SearchRequest(question=question), metadata=METADATA, timeout=30
        )
        for passage in found.result.results:
            print("Found:", passage.title)

        # If this stream breaks, the run goes on: WatchRun resumes after the last `sequence`.
        asking = AskStreamRequest(question=Question(query=query))
        async for reply in orchestration.AskStream(asking, metadata=METADATA):
            event = reply.event
            match event.WhichOneof("kind"):
                case "thinking":
                    print("Thinking:", event.thinking.text)
                case "answer":
                    print("Answer:", event.answer.short_answer or event.answer.text)
                    for citation in event.answer.citations:
                        print(f"[{citation.number}] {citation.title}: {citation.quote}")
                case "error":
                    sys.exit(f"{event.error.code}: {event.error.message}")


def main() -> None:
    parser = argparse.ArgumentParser(description="Index files, then search and ask, over gRPC.")
    for name in ("retrieval", "orchestration", "question"):
        parser.add_argument(name)
    parser.add_argument("files", nargs="*", type=Path)
    given = parser.parse_args()
    if missing := [str(path) for path in given.files if not path.is_file()]:
        parser.error(f"not a file: {', '.join(missing)}")
    try:
        if given.files:
            asyncio.run(ingest(given.retrieval, given.files))
        asyncio.run(search_and_ask(given.orchestration, given.question))
    except grpc.aio.AioRpcError as error:
        sys.exit(f"{error.code().name}: {error.details()}")


if __name__ == "__main__":
    main()
