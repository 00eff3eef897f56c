"""/openapi.json, from the routes' declarations and the protos."""

import inspect
from collections.abc import Sequence
from http import HTTPStatus
from importlib.metadata import version

from pydantic.alias_generators import to_camel, to_pascal

from ponder.codec import Json, from_json, to_json
from ponder.codec.schemas import Schemas
from ponder.v1.events_pb2 import DebugEvent, Event
from ponder.v1.http_pb2 import Problem
from ponder.v1.openai_pb2 import ChatCompletion, ChatFailure
from ponder.v1.retrieval_pb2 import Job
from ponder_gateway import examples, problems
from ponder_gateway.operations import Operation

_OVERVIEW = """\
Ponder answers hard questions over your own documents, with citations.

- Names in JSON are camelCase, and enum values are lower-case words. An enum with no value is null.
- In a reply, zeros and empty lists appear, and a field that does not apply is left out.
- In a request, null is the same as leaving a field out, and an unknown field is an error.
- Offsets count Unicode code points. Half of a surrogate pair is read as U+FFFD.
- `metadata` may be nested 20 levels deep. Send an integer above 2^53 as a string.
- A listing with more to come has a `nextCursor`. Send it back as `cursor`.
- A `traceparent` header makes the request part of your trace."""
_TEXT = {"type": "string"}
_PATH_PARAMETERS = {
    "id": "Percent-encoded, slashes included.",
    "name": "1-64 letters, digits, `_` or `-`.",
}
_FILES = {
    "type": "object",
    "required": ["files"],
    "properties": {
        "files": {"type": "array", "items": {"type": "string", "format": "binary"}},
        "collection": _TEXT,
    },
}
_JSON_RPC = {
    "type": "object",
    "description": "A JSON-RPC 2.0 message, as the Model Context Protocol defines it.",
    "required": ["jsonrpc"],
}
_SECURITY_SCHEMES = {
    "key": {
        "type": "http",
        "scheme": "bearer",
        "description": "An API key, or a JWT of PONDER_OIDC_ISSUER. A server may ask for neither.",
    },
    "metricsToken": {"type": "http", "scheme": "bearer", "description": "PONDER_METRICS_TOKEN."},
    "serviceToken": {"type": "http", "scheme": "bearer", "description": "PONDER_SERVICE_TOKEN."},
    "runToken": {
        "type": "apiKey",
        "in": "query",
        "name": "token",
        "description": "From a run's `eventsUrl`. It reads that run's events, for 15 minutes.",
    },
    "recordingToken": {
        "type": "apiKey",
        "in": "query",
        "name": "token",
        "description": "From a document's `recording.url`. It plays that, for four hours.",
    },
}
_SECURITY: dict[str, list[Json]] = {
    "none": [],
    "key": [{"key": []}],
    "key or run token": [{"key": []}, {"runToken": []}],
    "key or recording token": [{"key": []}, {"recordingToken": []}],
    "key or metrics token": [{"key": []}, {"metricsToken": []}],
    "key or service token": [{"key": []}, {"serviceToken": []}],
}


def describe(operations: Sequence[Operation]) -> Json:
    schemas = Schemas()
    streams = _streams(schemas)
    paths: Json = {}
    for operation in operations:
        path = paths.setdefault(operation.route, {})
        path[operation.method.lower()] = _operation(operation, schemas, streams)
    _loosen_for_openai(schemas.components)
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "Ponder",
            "version": version("ponder"),
            "description": _OVERVIEW,
        },
        "paths": paths,
        "components": {"schemas": schemas.components, "securitySchemes": _SECURITY_SCHEMES},
    }


def _loosen_for_openai(components: Json) -> None:
    """Its requests may hold any other field, and a message's content may be a plain string."""
    for name, schema in components.items():
        if name.startswith("Chat") and name.endswith("Input"):
            del schema["additionalProperties"]
    message = components["ChatMessageInput"]["properties"]
    message["content"] = {"anyOf": [_TEXT, message["content"], {"type": "null"}]}


def _operation(operation: Operation, schemas: Schemas, streams: Json) -> Json:
    summary, _, description = (inspect.getdoc(operation.handler) or "").partition("\n\n")
    described = {
        "operationId": to_camel(operation.handler.__name__),
        "summary": summary,
        "description": description.replace("\n", " ") or summary,
        "security": _SECURITY[operation.credential],
        "parameters": _parameters(operation, schemas),
        "responses": _responses(operation, schemas, streams),
    }
    if operation.body:
        schema = schemas.reference(operation.body.DESCRIPTOR, request=True)
        content = {
            "application/json": {"schema": schema, "example": examples.BODIES[operation.body]}
        }
        if operation.takes_files:
            content["multipart/form-data"] = {"schema": _FILES}
        if operation.takes_yaml:
            content["application/yaml"] = content["application/json"]
        described["requestBody"] = {"required": True, "content": content}
    if operation.takes_json_rpc:
        content = {"application/json": {"schema": _JSON_RPC}}
        described["requestBody"] = {"required": True, "content": content}
    return described


def _parameters(operation: Operation, schemas: Schemas) -> list[Json]:
    found: list[Json] = [
        {"name": name, "in": "header", "description": description, "schema": _TEXT}
        for name, description in operation.headers.items()
    ]
    found += [
        {"name": name, "in": "path", "required": True, "description": description, "schema": _TEXT}
        for name, description in _PATH_PARAMETERS.items()
        if f"{{{name}" in operation.path
    ]
    if operation.query:
        fields = schemas.describe(operation.query.DESCRIPTOR, request=True)["properties"]
        found += [
            {"name": name, "in": "query", "schema": schema}
            for name, schema in fields.items()
            if name not in _PATH_PARAMETERS
        ]
    return found


def _responses(operation: Operation, schemas: Schemas, streams: Json) -> Json:
    contents: dict[int, Json] = {}
    for status, reply in operation.replies.items():
        if isinstance(reply, type):
            contents[status] = {"application/json": {"schema": schemas.reference(reply.DESCRIPTOR)}}
        else:
            media_types = [reply] if isinstance(reply, str) else reply or ()
            contents[status] = {media_type: {} for media_type in media_types}
    if operation.streams:
        contents.setdefault(200, {})["text/event-stream"] = streams[operation.streams]
    responses: Json = {
        str(status): {"description": HTTPStatus(status).phrase} | ({"content": c} if c else {})
        for status, c in sorted(contents.items())
    }
    media_type, schema = {
        "problem": (problems.MEDIA_TYPE, schemas.reference(Problem.DESCRIPTOR)),
        "openai": ("application/json", schemas.reference(ChatFailure.DESCRIPTOR)),
        "json-rpc": ("application/json", _JSON_RPC),
    }[operation.dialect]
    problem = {media_type: {"schema": schema}}
    return responses | {"default": {"description": "What went wrong.", "content": problem}}


def _streams(schemas: Schemas) -> Json:
    """For each kind of stream, the schema of its events' `data`, and an example of each type."""
    run_events, run_examples = [], {}
    for kind in Event.DESCRIPTOR.oneofs_by_name["kind"].fields:
        payload = schemas.describe(kind.message_type)
        example = from_json(examples.EVENTS[kind.name], type(getattr(Event(), kind.name)))
        run_examples[kind.name] = {"runId": examples.RUN_ID, **to_json(example)}
        name = f"{to_pascal(kind.name)}Event"
        schemas.components[name] = payload | {
            "description": f"The data of `event: {kind.name}`. {payload.get('description', '')}",
            "properties": {"runId": _TEXT, **payload["properties"]},
            "required": ["runId", *payload["required"]],
            "examples": [run_examples[kind.name]],
        }
        run_events.append({"$ref": f"#/components/schemas/{name}"})

    ending = {"type": "object", "properties": {"runId": _TEXT}, "required": ["runId"]}
    debug_examples = {
        "debug": to_json(from_json(examples.DEBUG, DebugEvent)),
        "done": {"runId": examples.RUN_ID},
    }
    chunks = [schemas.reference(kind.DESCRIPTOR) for kind in (ChatCompletion, ChatFailure)]
    job_examples = {kind: to_json(from_json(job, Job)) for kind, job in examples.JOBS.items()}
    return {
        "run": _stream(run_events, run_examples),
        "debug": _stream([schemas.reference(DebugEvent.DESCRIPTOR), ending], debug_examples),
        "job": _stream([schemas.reference(Job.DESCRIPTOR)], job_examples),
        "completion": _stream([*chunks, {"const": "[DONE]"}], {}),
    }


def _stream(data: list[Json], by_type: Json) -> Json:
    return {
        "schema": {"description": "The `data` of one event.", "anyOf": data},
        "examples": {
            kind: {"summary": f"event: {kind}", "value": value} for kind, value in by_type.items()
        },
    }
