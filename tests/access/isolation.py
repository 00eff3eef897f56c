"""A walk of every route, MCP tool and RPC, in which one organisation names another's things.

The requests are made from the operations table and the descriptors, so a new route or RPC joins the
walk by itself. One with a parameter that the walk cannot fill in fails it.
"""

import itertools
import json
import re
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import quote

import grpc
from google.protobuf.message_factory import GetMessageClass

from ponder.codec import to_json
from ponder.rpc import SERVICES
from ponder_gateway.mcp.tools import TOOLS
from ponder_gateway.routes import OPERATIONS
from tests.support import harbour
from tests.support.speech import encoded, silence

# In the owner's documents, question, profile and feedback, and in no request of the walk.
PRIVATE = re.compile("varga|bergen|harbour|quayside", re.IGNORECASE)
SHARED_ID, FILE, COLLECTION = "manager", "ledger.txt", "ledgers"
CALL = "call.vtt"
MODEL = f"ponder:{COLLECTION}"
OWN_DOCUMENT = {"id": SHARED_ID, "text": "The manager of the mill is Omar Reyes."}
LISTINGS = ("collections", "documents", "runs", "conversations", "analytics")
_NAME_NOTHING = {"after", "before", "date", "cursor", "file_name", "quote", "owner_proof"}
_UNSAFE = ("INTERNAL", "UNKNOWN", "UNAVAILABLE", "UNAUTHENTICATED", "UNIMPLEMENTED", "401")


class Belongings(NamedTuple):
    passage: str
    job: str
    run: str
    conversation: str


class Outcome(NamedTuple):
    status: str
    text: str

    @property
    def succeeded(self):
        return self.status == "OK" or self.status.startswith("2")


@dataclass
class Attempt:
    operation: str
    send: Callable[[], Outcome]
    reads: bool
    deletes: bool
    by_foreign_id: bool


def populate(owner):
    """Give an organisation one of everything."""
    owner.ingest(harbour.DOCUMENTS)
    with owner.http() as http:

        def send(method, path, **request):
            return http.request(method, f"/api/{path}", **request).raise_for_status().json()

        file = {"files": (FILE, b"The manager paid the Bergen pilots.")}
        job = send("POST", f"documents?collection={COLLECTION}", files=file)
        captions = b"WEBVTT\n\n00:00.000 --> 00:01.000\nThe tide is out.\n"
        call = {CALL: captions, CALL.replace(".vtt", ".wav"): encoded(silence(0.1))}
        send(
            "POST", f"documents?collection={COLLECTION}", files=[("files", f) for f in call.items()]
        )
        run = send("POST", "chat", json={"query": harbour.QUESTION})
        feedback = {"rating": 5, "comment": "Quayside gossip agrees."}
        assert send("POST", f"runs/{run['runId']}/feedback", json=feedback)["remembered"]
        for name in ("default", COLLECTION):
            send("PUT", f"collections/{name}/profile", json={"description": "Quayside papers"})
    return Belongings(run["results"][0]["id"], job["id"], run["runId"], run["conversationId"])


def view_of(organisation):
    """All that it is shown without naming an id."""
    paths = [*LISTINGS, "collections/default/profile", "collections/default/rewrites"]
    with organisation.http() as http:
        shown = [http.get(path).text for path in ("/metrics", *(f"/api/{p}" for p in paths))]
    return [text.replace(organisation.name, "ORGANISATION") for text in shown]


def check_isolation(owner, belongings, stranger, services=tuple(SERVICES)):
    empty_handed = view_of(stranger)
    assert not re.search(r'"count":[1-9]|^ponder_', "\n".join(empty_handed), re.MULTILINE)
    stranger.ingest([OWN_DOCUMENT])

    with ExitStack() as exits:
        owners, strangers = (
            [
                *_routes(who, owner, belongings, exits),
                *_tools(who, belongings, exits),
                *_rpcs(who, belongings, services, exits),
            ]
            for who in (owner, stranger)
        )
        # The same requests do reach these things when their owner sends them.
        reads = [attempt for attempt in owners if attempt.reads]
        before = [attempt.send() for attempt in reads]
        reached = {a.operation for a, seen in zip(reads, before, strict=True) if seen.succeeded}
        missed = {attempt.operation for attempt in reads} - reached
        assert not missed, f"The walk names nothing that {missed} finds."
        assert PRIVATE.search(str(before))

        understood = set()
        in_order = sorted(strangers, key=lambda attempt: (not attempt.reads, attempt.deletes))
        for operation, attempts in itertools.groupby(in_order, lambda attempt: attempt.operation):
            for number, attempt in enumerate(attempts):
                if attempt.deletes and not number:  # so that there is something to delete
                    stranger.ingest([OWN_DOCUMENT])
                outcome = attempt.send()
                assert not PRIVATE.search(outcome.text), (operation, outcome)
                assert not outcome.status.startswith(("5", *_UNSAFE)), (operation, outcome)
                if attempt.reads and attempt.by_foreign_id:
                    assert not outcome.succeeded, (operation, outcome)
                if outcome.status not in ("400", "INVALID_ARGUMENT"):
                    understood.add(operation)
        unread = {attempt.operation for attempt in strangers} - understood
        assert not unread, f"The walk sends {unread} nothing valid."

        for attempt, seen in zip(reads, before, strict=True):
            assert not seen.succeeded or attempt.send() == seen, attempt.operation


def _values(belongings):
    """By the name of a field, what to put in it."""
    everywhere = {"collections": {"values": ["*"]}}
    theirs = {"collections": {"values": [COLLECTION]}, "document_ids": {"values": [FILE]}}
    asked = {"query": "Who is the manager?", "threshold": 0, "max_iterations": 1}
    plan = {"sub_queries": [{"id": "q1", "text": asked["query"]}]}
    chat = [{"role": "user", "content": [{"type": "text", "text": asked["query"]}]}]
    hits = [{"passage_id": belongings.passage}]
    return {
        "id": [SHARED_ID, FILE, CALL, *belongings],
        "run_id": [belongings.run],
        "document_id": [SHARED_ID, FILE],
        "conversation_id": [belongings.conversation],
        "user": ["ada"],
        "collection": ["default", COLLECTION],
        "name": ["default", COLLECTION],
        "idempotency_key": [belongings.run],
        "time_zone": ["Europe/Oslo"],
        "purge": [True],
        "path": [FILE],
        "ids": [SHARED_ID, FILE],
        "paths": [FILE],
        "search": ["", "the"],
        "Readers": [{"readers": {"values": ["user:ada"]}}],
        "question": [asked["query"]],
        "query": [asked["query"]],
        "earlier_question": [asked["query"]],
        "dated_question": [asked["query"]],
        "earlier_questions": [asked["query"]],
        "texts": [asked["query"], f"Summarise {FILE} since the last meeting"],
        "Question": [
            {**asked, "filter": everywhere, "conversation_id": belongings.conversation},
            {**asked, "filter": theirs},
        ],
        "ChatCompletionRequest": [
            {"model": "ponder", "messages": chat, "ponder": {"filter": theirs}},
            {"model": MODEL, "messages": chat},
            {
                "model": "ponder",
                "messages": chat,
                "ponder": {"conversation_id": belongings.conversation},
            },
        ],
        "Filter": [everywhere, theirs],
        "Probe": [
            {"text": "manager", "pool": 5},
            {"anchor_id": belongings.passage, "pool": 5},
            {"text": "all", "pool": 5, "whole": True, "document_ids": {"values": [FILE]}},
        ],
        "Search": [{"probe": {"text": "manager"}, "hits": hits}],
        "Gathered": [{"question": asked["query"], "plan": plan}],
        "AddSourceRequest": [{"address": "/srv/ledgers", "collection": COLLECTION}],
        "Feedback": [{"rating": 1}],
        "Profile": [
            {"collection": name, "description": "Mine"} for name in ("default", COLLECTION)
        ],
        "DocumentBatch": [{"documents": [OWN_DOCUMENT]}],
        "IngestRequest": [{"document": OWN_DOCUMENT}],
    }


def _requests(descriptor, belongings, without=()):
    values, kind = _values(belongings), GetMessageClass(descriptor)
    if descriptor.name in values:
        return [kind(**fields) for fields in values[descriptor.name]]
    choices = {}
    for field in (field for field in descriptor.fields if field.name not in without):
        key = field.message_type.name if field.message_type else field.name
        if key in values:
            choices[field.name] = [[v] for v in values[key]] if field.is_repeated else values[key]
        elif field.type == field.TYPE_STRING and not field.is_repeated:
            assert field.name in _NAME_NOTHING, f"Say what the walk puts in {field.full_name}."
    combinations = itertools.product(*choices.values())
    return [kind(**dict(zip(choices, chosen, strict=True))) for chosen in combinations]


def _routes(caller, owner, belongings, exits):
    http = exits.enter_context(caller.http("admin"))
    values = _values(belongings)
    values["name"] += dict.fromkeys([owner.name, caller.name])
    values["id"].append(MODEL)
    for operation in OPERATIONS:
        if operation.credential == "none" or operation.takes_json_rpc:  # which `_tools` walks
            continue
        names = re.findall(r"{(\w+)}", operation.route)
        queries, bodies = (
            [to_json(m) for m in _requests(kind.DESCRIPTOR, belongings, names)] if kind else [None]
            for kind in (operation.query, operation.body)
        )
        for *filled, query, body in itertools.product(*map(values.get, names), queries, bodies):
            steps = {name: quote(value, safe="") for name, value in zip(names, filled, strict=True)}
            request = http.build_request(
                operation.method,
                operation.route.format(**steps),
                params={name: value for name, value in (query or {}).items() if value},
                json=body,
            )

            def send(request=request):
                reply = http.send(request)
                return Outcome(str(reply.status_code), re.sub(r"&token=[\w.-]+", "", reply.text))

            yield Attempt(
                f"{operation.method} {operation.route}",
                send,
                reads=operation.method == "GET",
                deletes=operation.method == "DELETE" or operation.route.endswith("/delete"),
                by_foreign_id=steps.get("id", SHARED_ID) != SHARED_ID,
            )


def _tools(caller, belongings, exits):
    http = exits.enter_context(caller.http("admin"))
    http.headers["Accept"] = "application/json, text/event-stream"
    for name, tool in TOOLS.items():
        for request in _requests(tool.takes.DESCRIPTOR, belongings):
            params = {"name": name, "arguments": to_json(request)}

            def send(params=params):
                call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
                reply = json.loads(
                    re.findall("^data:(.*)", http.post("/mcp", json=call).text, re.M)[-1]
                )
                return Outcome("REFUSED" if reply["result"].get("isError") else "OK", str(reply))

            yield Attempt(
                f"tool {name}",
                send,
                reads=name != "ask",  # which records a run
                deletes=False,
                by_foreign_id=getattr(request, "document_id", SHARED_ID) != SHARED_ID,
            )


def _rpcs(caller, belongings, services, exits):
    for service in services:
        channel = exits.enter_context(caller.channel(service))
        for method in SERVICES[service].methods:
            for request in _requests(method.input_type, belongings):
                named = getattr(request, "run_id", None) or getattr(request, "id", SHARED_ID)
                yield Attempt(
                    method.full_name,
                    lambda c=channel, m=method, r=request: _call(c, m, r, caller.metadata("admin")),
                    reads=method.name.startswith(("Get", "List", "Watch")),
                    deletes=method.name.startswith("Delete"),
                    by_foreign_id=named != SHARED_ID,
                )


def _call(channel, method, request, metadata):
    """On the wire, every kind of call is a stream each way."""
    call = channel.stream_stream(
        f"/{method.containing_service.full_name}/{method.name}",
        type(request).SerializeToString,
        GetMessageClass(method.output_type).FromString,
    )
    try:
        return Outcome("OK", "".join(map(str, call(iter([request]), metadata=metadata))))
    except grpc.RpcError as error:
        return Outcome(error.code().name, error.details())
