"""The tools. A function's name is the tool's, and a language model reads its docstring."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any

from google.protobuf.message import Message

from ponder.calls import within
from ponder.conventions.questions import check_range
from ponder.errors import InvalidInput
from ponder.runtime import Runtime
from ponder.v1 import tools_pb2 as pb
from ponder.v1.answer_pb2 import Answer, Citation
from ponder.v1.documents_pb2 import Passage
from ponder.v1.retrieval_pb2 import (
    GetDocumentRequest,
    ListCollectionsRequest,
    ListCollectionsResponse,
)
from ponder.v1.search_pb2 import SEARCH_MODE_HYBRID, Question
from ponder_gateway import asking
from ponder_gateway.exports import markdown
from ponder_gateway.exports.answer_text import blocks_of
from ponder_gateway.operations import CALL_SECONDS

# The comments of tools.proto state these.
DEFAULT_PASSAGES = 5
DEFAULT_PAGE = 8_000
LARGEST_PAGE = 32_000

# Tells the caller what is going on.
Report = Callable[[str], Awaitable[None]]


@dataclass(frozen=True)
class Tool:
    run: Callable[[Runtime, Any, Report], Awaitable[Message]]
    title: str
    takes: type[Message]
    returns: type[Message]
    required: tuple[str, ...] = ()


async def search(runtime: Runtime, given: pb.SearchToolInput, _: Report) -> pb.SearchToolOutput:
    """Find the passages of the user's documents that best match a query.

    It is quick, and returns each passage's exact text, with a score from 0 to 1 for how well it
    fits. A low score means that it is only the nearest there is. For a question that takes several
    steps or compares things, use `ask`.
    """
    question = Question(
        query=given.query,
        mode=given.mode or SEARCH_MODE_HYBRID,
        limit=given.limit if given.HasField("limit") else DEFAULT_PASSAGES,
        rerank=True,
        filter=given.filter,
    )
    asking.look_anywhere_by_default(question)
    found = await asking.search(runtime, question)
    for passage in found.results:
        passage.ClearField("cues")
        _trim(passage)
    return pb.SearchToolOutput(
        passages=found.results, degraded=found.degraded, why_empty=found.why_empty or None
    )


async def ask(runtime: Runtime, given: pb.AskToolInput, report: Report) -> pb.AskToolOutput:
    """Answer a question from the user's documents, with citations to their exact words.

    It splits the question, searches in rounds, and checks each sentence against its sources, which
    takes seconds. If the documents do not hold the answer, `verdict` says so and `missing` says
    what was not found.
    """
    question = Question(
        query=given.query,
        conversation_id=given.conversation_id or None,
        filter=given.filter,
    )
    attended = await asking.AttendedRun.begin(runtime, question)
    try:
        async with aclosing(attended.thoughts()) as thoughts:
            async for thought in thoughts:
                await report(thought)
        run = await attended.answered()
    finally:
        attended.leave()
    answer = run.answer
    for citation in answer.citations:
        _trim(citation)
    return pb.AskToolOutput(
        verdict=answer.verdict,
        short_answer=answer.short_answer or None,
        answer=await asyncio.to_thread(_with_doubts_marked, answer),
        missing=answer.missing,
        citations=answer.citations,
        conversation_id=run.conversation_id,
        run_id=run.search.run_id,
        degraded=run.search.degraded,
    )


async def read_document(
    runtime: Runtime, given: pb.ReadDocumentToolInput, _: Report
) -> pb.ReadDocumentToolOutput:
    """Read a stretch of one document's text.

    The `start` and `end` of a passage or a citation give exactly its words; widen them to read what
    is around it. Without them, it reads from the beginning.
    """
    if not given.document_id:
        raise InvalidInput("documentId is missing. Take it from a result.", field="documentId")
    with within(CALL_SECONDS):
        request = GetDocumentRequest(id=given.document_id, collection=given.collection)
        document = (await runtime.peers.retrieval.GetDocument(request)).document
    text, start = document.text, given.start
    check_range("start", start, 0, len(text))
    end = given.end if given.HasField("end") else start + DEFAULT_PAGE
    if end < start:
        raise InvalidInput(f"end must be at least start, {start}, not {end}.", field="end")
    end = min(end, start + LARGEST_PAGE, len(text))
    return pb.ReadDocumentToolOutput(
        document_id=document.id,
        collection=document.collection,
        title=document.title,
        text=text[start:end],
        start=start,
        end=end,
        length=len(text),
        date=document.date or None,
    )


async def list_collections(
    runtime: Runtime, given: ListCollectionsRequest, _: Report
) -> ListCollectionsResponse:
    """List the collections that the user's documents are kept in, with their sizes.

    Give some of their names to `search` or `ask` to look only there.
    """
    with within(CALL_SECONDS):
        return await runtime.peers.retrieval.ListCollections(given)


TOOLS = {
    tool.run.__name__: tool
    for tool in (
        Tool(search, "Search documents", pb.SearchToolInput, pb.SearchToolOutput, ("query",)),
        Tool(ask, "Ask the documents", pb.AskToolInput, pb.AskToolOutput, ("query",)),
        Tool(
            read_document,
            "Read a document",
            pb.ReadDocumentToolInput,
            pb.ReadDocumentToolOutput,
            ("documentId",),
        ),
        Tool(list_collections, "List collections", ListCollectionsRequest, ListCollectionsResponse),
    )
}


def _trim(place: Passage | Citation) -> None:
    """Drop what would cost a model's context and tell it nothing."""
    place.score = round(place.score, 3)
    if place.source == place.document_id:
        place.ClearField("source")


def _with_doubts_marked(answer: Answer) -> str:
    return markdown.of_blocks(blocks_of(answer)).strip()
