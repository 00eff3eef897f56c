"""The examples of /openapi.json. Events pass through the codec, so they cannot drift from it."""

from google.protobuf.message import Message

from ponder.codec import Json
from ponder.v1.files_pb2 import DeleteDocumentsRequest
from ponder.v1.http_pb2 import DocumentBatch, FolderListing, Readers
from ponder.v1.openai_pb2 import ChatCompletionRequest
from ponder.v1.profiles_pb2 import Profile
from ponder.v1.runs_pb2 import Feedback
from ponder.v1.search_pb2 import Question
from ponder.v1.sign_in_pb2 import SessionEnd, SessionRenewal, SignInReturn, SignInStart
from ponder.v1.sources_pb2 import AddSourceRequest, UpdateSourceRequest
from ponder.v1.tables_pb2 import ReadRowsRequest
from ponder.v1.viewing_pb2 import ViewPageRequest

RUN_ID = "5f0c3b7e9a2d4c61b8e4d7a1c9f03e26"
_QUESTION = "Where was the designer of the Larkspur Bridge born?"
_QUOTE = "Ilse Varga was born in Tromsø."
_PLACE = {"documentId": "/notes/varga.md", "collection": "default", "title": "Ilse Varga"}
_EVIDENCE = {**_PLACE, "start": 0, "end": len(_QUOTE), "score": 0.96, "importance": "high"}
_ANSWER = f"{_QUOTE} [1]"

BODIES: dict[type[Message], Json] = {
    Question: {"query": _QUESTION},
    ChatCompletionRequest: {
        "model": "ponder",
        "messages": [{"role": "user", "content": [{"type": "text", "text": _QUESTION}]}],
    },
    DocumentBatch: {"documents": [{"id": "varga", "title": "Ilse Varga", "text": _QUOTE}]},
    DeleteDocumentsRequest: {"ids": ["varga"], "paths": ["notes/drafts"], "purge": True},
    FolderListing: {
        "paths": ["notes/varga.md", "notes/drafts/"],
        "ignoreFiles": {"notes/.gitignore": "drafts/"},
    },
    ViewPageRequest: {"documentId": "varga.pdf", "page": 2, "quote": _QUOTE},
    ReadRowsRequest: {"documentId": "piers.csv", "at": 120, "reach": 5},
    Readers: {"readers": ["user:ada", "group:legal"]},
    AddSourceRequest: {"address": "https://docs.example.com/", "readers": ["group:support"]},
    UpdateSourceRequest: {"credentials": {"user": "ponder", "password": "NEW_TOKEN"}},
    Feedback: {"rating": 5, "comment": "It found the right clause."},
    SignInStart: {"redirectUri": "https://ponder.example.com/"},
    SignInReturn: {"attempt": "gAAAAABo", "query": "code=SplxlOBe&state=af0ifjsl"},
    SessionRenewal: {"id": "kq3Zr8x1"},
    SessionEnd: {"id": "kq3Zr8x1", "redirectUri": "https://ponder.example.com/"},
    Profile: {
        "description": "The town's by-laws.",
        "referenceFormat": "{article}.{clause}",
        "glossary": [{"phrases": ["bike", "bicycle"], "terms": ["pedal cycle"]}],
        "parts": [{"names": ["the noise rule"], "reference": "7.2"}],
    },
}

EVENTS: dict[str, Json] = {
    "run": {"query": _QUESTION, "mode": "agentic", "traceId": "4bf92f3577b34da6a3ce929d0e0e4736"},
    "plan": {
        "intent": "multi_part",
        "complexity": 3,
        "intentConfidence": None,
        "reasoning": "The designer must be found before the birthplace can be.",
        "subQueries": [
            {
                "id": "q1",
                "text": "Who is the designer of the Larkspur Bridge?",
                "intent": "single_fact",
                "priority": 5,
            },
            {
                "id": "q2",
                "text": "Where was #1 born?",
                "intent": "single_fact",
                "dependency": "q1",
                "priority": 5,
            },
        ],
    },
    "thinking": {
        "service": "evaluation",
        "text": "Found the designer, Ilse Varga; nothing yet on her birthplace.",
        "subQueryId": "q1",
        "round": 1,
    },
    "iteration": {
        "round": 2,
        "maxRounds": 5,
        "subQueryId": "q2",
        "query": "Where was Ilse Varga born?",
        "strategy": "planned",
        "mode": "hybrid",
        "confidence": 0.96,
        "shortAnswer": "Tromsø",
        "startMs": 210,
        "durationMs": 180,
    },
    "evidence": {"passages": [{"id": "p1", "text": _QUOTE, **_EVIDENCE}]},
    "answer_delta": {"text": _ANSWER},
    "answer": {
        "verdict": "answered",
        "shortAnswer": "Tromsø",
        "text": _ANSWER,
        "quality": 0.96,
        "citations": [
            {"number": 1, "passageId": "p1", "quote": _QUOTE, "subQueryIds": ["q2"], **_EVIDENCE}
        ],
        "sections": [
            {"end": len(_ANSWER), "importance": "high", "supported": True, "citations": [1]}
        ],
    },
    "reset": {"reason": "A sentence was not supported by its citation."},
    "done": {"status": "completed", "stopReason": "sufficient", "timings": {"totalMs": 420}},
    "error": {
        "code": "unavailable",
        "message": "The retrieval service is out of reach.",
        "retryable": True,
    },
}

DEBUG: Json = {
    "runId": RUN_ID,
    "service": "retrieval",
    "operation": "Gather",
    "text": "Following Ilse Varga from Larkspur Bridge.",
    "elapsedMs": 140,
}

_JOB = {"id": "9d41c07be2a35f68", "collection": "default", "total": 1}
JOBS: dict[str, Json] = {
    "progress": {**_JOB, "status": "running"},
    "done": {
        **_JOB,
        "status": "completed",
        "done": 1,
        "documents": [{"id": "/notes/varga.md", "status": "added", "passages": 1}],
    },
    "error": {**_JOB, "status": "failed", "error": EVENTS["error"]},
}
