"""Generate docs/reference from the code. With --check, fail if the committed pages are stale.

It only lays out what docstrings, help and the protos' comments say. To change a word, change those.
"""

import ast
import inspect
import re
import sys
from collections import defaultdict
from functools import cache
from http import HTTPStatus
from importlib import import_module
from pathlib import Path
from textwrap import dedent
from typing import Literal, get_args, get_origin, is_typeddict

import click
from prometheus_client.metrics import MetricWrapperBase

import ponder
from ponder import client, errors
from ponder.client.sources import SourceOptions
from ponder.codec.schemas import Schemas, docstrings
from ponder.conventions import formats as known
from ponder.providers.failures import Reason
from ponder.rpc import SERVICES
from ponder.settings import Settings
from ponder.v1.analytics_pb2 import GetAnalyticsResponse
from ponder.v1.events_pb2 import DebugEvent, Event
from ponder.v1.http_pb2 import Problem
from ponder_cli.main import main as command_line
from ponder_gateway import openapi, problems
from ponder_gateway.mcp.tools import TOOLS
from ponder_gateway.routes import OPERATIONS
from ponder_gateway.routes.analytics import AnalyticsGauges, get_metrics

ROOT = Path(__file__).resolve().parent.parent
REFERENCE = ROOT / "docs/reference"
NOTICE = "*Generated from the code by `make reference`. Do not edit it here.*"
OPTIONAL = "`?` marks a field that may be absent or null."
READING = ROOT / "services/ponder_retrieval/reading"
# The modules whose constants with a docstring are limits on what can be sent.
LIMITS = (
    "ponder.conventions.formats",
    "ponder.speech.sound",
    *(f"ponder_retrieval.reading.{name}" for name in ("limits", "checking", "ocr")),
    *(f"ponder_retrieval.tables.{name}" for name in ("layouts", "coverage")),
    *(f"ponder_gateway.{name}" for name in ("uploads", "exchange")),
    *(f"ponder_retrieval.ingesting.{name}" for name in ("uploads", "jobs")),
)

# Collects each message that a page links to, for messages.md.
schemas = Schemas()


def settings():
    yield from ("# Settings", inspect.getdoc(Settings))
    for group in Settings.__mro__[1:]:
        if group.__module__.startswith("ponder.") and (names := inspect.get_annotations(group)):
            yield from (f"## {group.__name__}", inspect.getdoc(group))
            described = _described(inspect.getfile(group))
            rows = (_setting(name, described[f"{group.__name__}.{name}"]) for name in names)
            yield _table(("Name", "Default", "Meaning"), rows)


def _setting(name, meaning):
    field = Settings.model_fields[name]
    default = "" if field.default_factory or field.default in (None, "") else field.default
    bounds = {key: getattr(m, key) for m in field.metadata for key in ("ge", "le") if key in dir(m)}
    if len(bounds) == 2 and bounds["le"] < 10**6:
        meaning += f" From {bounds['ge']} to {bounds['le']}."
    for kind in (field.annotation, *get_args(field.annotation)):
        if get_origin(kind) is Literal:
            meaning += f" One of {_code(*get_args(kind))}."
    default = str(default).lower() if isinstance(default, bool) else str(default)
    return _code(name.upper()), default and _code(default), meaning


def commands():
    def each(command, context):
        yield context
        for name, inner in getattr(command, "commands", {}).items():
            yield from each(inner, click.Context(inner, context, name))

    top, *others = each(command_line, click.Context(command_line, info_name="ponder"))
    yield from ("# Commands", *_command(top))
    yield _table(
        ("Command", "What it does"),
        ((_link(one.command_path), one.command.get_short_help_str(200)) for one in others),
    )
    for context in others:
        yield f"{'##' if context.parent is top else '###'} {_code(context.command_path)}"
        yield from _command(context)


def _command(context):
    command = context.command
    if not isinstance(command, click.Group):
        yield _code(" ".join([context.command_path, *command.collect_usage_pieces(context)]))
    for paragraph in inspect.cleandoc(command.help).split("\n\n"):
        verbatim = paragraph.removeprefix("\b\n")
        yield paragraph if verbatim == paragraph else f"```text\n{verbatim}\n```"
    flags = (
        one.get_help_record(context) for one in command.params if isinstance(one, click.Option)
    )
    yield _table(("Flag", "Meaning"), ((_code(flag), meaning) for flag, meaning in flags))


def http():
    api = openapi.describe(OPERATIONS)
    yield from ("# The HTTP API", api["info"]["description"])
    yield " · ".join(f"[{name}](#{name.lower()})" for name in ("Routes", "Events", "Errors"))
    names = [f"{each.method} {each.route}" for each in OPERATIONS]
    summaries = (inspect.getdoc(each.handler).partition("\n")[0] for each in OPERATIONS)
    yield "## Routes"
    yield _table(("Route", "What it does"), zip(map(_link, names), summaries, strict=True))
    for name, operation in zip(names, OPERATIONS, strict=True):
        yield from (f"### {_code(name)}", inspect.getdoc(operation.handler))
        yield "\n".join(_exchange(operation))
        parameters = api["paths"][operation.route][operation.method.lower()]["parameters"]
        if operation.query:
            schemas.describe(operation.query.DESCRIPTOR)  # for the enums that it names
        yield _table(("Parameter", "In", "Type", "Meaning"), map(_parameter, parameters))
    yield "## Credentials"
    schemes = api["components"]["securitySchemes"].items()
    sent_as = {"http": "`Authorization: Bearer`", "apiKey": "`?token=`"}
    rows = ((_code(name), sent_as[one["type"]], one["description"]) for name, one in schemes)
    yield _table(("Credential", "Sent as", "What it is"), rows)
    yield from _events()
    yield from _errors()


def _exchange(operation):
    def shown(reply):
        if isinstance(reply, type):
            return _message(reply.DESCRIPTOR)
        return _code(*([reply] if isinstance(reply, str) else reply or ())) or "no content"

    if operation.body:
        other = ", or files" * operation.takes_files + ", as JSON or YAML" * operation.takes_yaml
        yield f"- Body: {shown(operation.body)}{other}"
    for status, reply in operation.replies.items():
        yield f"- {status}: {shown(reply)}"
    if operation.streams:
        yield f"- 200: {'[events](#events)' if operation.streams == 'run' else 'events'}"
    if operation.credential != "key":
        yield f"- [Credential](#credentials): {operation.credential}"


def _parameter(parameter):
    schema = parameter["schema"]
    meaning = parameter.get("description") or schema.get("description", "")
    return _code(parameter["name"]), parameter["in"], _type(schema), meaning


def _events():
    event = schemas.describe(Event.DESCRIPTOR)
    kinds = [
        (kind.name, event["properties"][kind.json_name])
        for kind in Event.DESCRIPTOR.oneofs_by_name["kind"].fields
    ]
    schemas.reference(DebugEvent.DESCRIPTOR)
    yield "## Events"
    rows = ((_code(name), _type(schema), schema["description"]) for name, schema in kinds)
    yield _table(("`event`", "`data`, beside `runId`", "Meaning"), rows)


def _errors():
    def row(kind):
        status = problems.STATUSES.get(kind, HTTPStatus.INTERNAL_SERVER_ERROR)
        public = next(each for each in kind.__mro__ if each.__module__ == errors.__name__)
        meaning = inspect.getdoc(kind).partition("\n")[0]
        retryable = "Yes" * kind.retryable
        return str(status.value), _code(kind.code), _code(public.__name__), retryable, meaning

    link = _message(Problem.DESCRIPTOR)
    yield from ("## Errors", f"{link}: {schemas.components['Problem']['description']}")
    rows = sorted(map(row, [errors.PonderError, *problems.STATUSES]))
    yield _table(("Status", "`code`", "In Python", "Retryable", "Meaning"), rows)
    yield from ("### Degraded runs", inspect.getdoc(Reason))
    described = _described(inspect.getfile(Reason))
    yield _table(("Reason", "Meaning"), ((_code(r), described[f"Reason.{r.name}"]) for r in Reason))


def mcp():
    yield from ("# MCP tools", OPTIONAL)
    for name, tool in TOOLS.items():
        yield from (f"## {_code(name)}", inspect.getdoc(tool.run))
        takes = schemas.describe(tool.takes.DESCRIPTOR) | {"required": tool.required}
        yield _fields(takes, "Argument")
        yield _fields(schemas.describe(tool.returns.DESCRIPTOR), "Result")


def messages():
    yield from ("# JSON fields", OPTIONAL)
    for name, schema in sorted(schemas.components.items()):
        yield from (f"## {name}", schema.get("description"))
        yield f"One of {_code(*schema['enum'])}." if "enum" in schema else _fields(schema, "Field")


def _fields(schema, heading):
    def row(name, field):
        absent = name not in schema["required"] or "anyOf" in field
        return _code(name), _type(field) + "?" * absent, field.get("description", "")

    return _table((heading, "Type", "Meaning"), (row(*one) for one in schema["properties"].items()))


def _message(descriptor):
    return _type(schemas.reference(descriptor))


def _type(schema):
    match schema:
        case {"$ref": reference}:
            name = reference.rpartition("/")[2]
            return f"[{name}](messages.md#{name.lower()})"
        case {"anyOf": [first, *_]}:
            return _type(first)
        case {"items": items}:
            return f"list of {_type(items)}"
        case {"additionalProperties": values}:
            return f"map of {_type(values)}"
        case {"format": "date-time"}:
            return "date-time"
    return schema["type"]


def grpc():
    def link(message, streams):
        return "stream of " * streams + f"[{message.name}](../../protos/{message.file.name})"

    yield "# gRPC calls"
    for name in ("orchestration", "retrieval"):
        service, rows = SERVICES[name], []
        described = _described(ROOT / f"core/ponder/v1/{name}_pb2_grpc.pyi")
        yield from (f"## {_code(service.full_name)}", described[f"{service.name}Stub"])
        for call in service.methods:
            meaning = described[f"{service.name}Stub.{call.name}"]
            if not meaning.startswith("Internal:"):
                rows.append(
                    (_code(call.name), meaning, link(call.input_type, call.client_streaming))
                )
        yield _table(("Call", "What it does", "Request"), rows)


def python():
    yield from ("# Python", inspect.getdoc(client))
    public = [getattr(module, name) for module in (ponder, client) for name in module.__all__]
    public += [SourceOptions, errors.error_with_code]
    clients = [ponder.Ponder, ponder.AsyncPonder]
    for value in sorted(public, key=lambda each: (each not in clients, inspect.isfunction(each))):
        yield f"## {_code(value.__name__)}"
        yield f"```text\n{_signature(value)}\n```"
        yield value.__doc__ and inspect.cleandoc(value.__doc__)
        if value in (ponder.AsyncPonder, client.Client):
            yield "\n".join(_methods(value))
        elif value is ponder.Ponder:
            names = (name for name in vars(value) if not name.startswith("_"))
            yield f"As in [`AsyncPonder`](#asyncponder): {_code(*names)}."


def _methods(kind):
    for name, method in inspect.getmembers(kind, inspect.isfunction):
        if not name.startswith("_"):
            yield f"- {_code(_signature(method))}"
            if method.__doc__:
                yield f"\n  {' '.join(method.__doc__.split())}\n"


def _signature(value):
    """A call's parameters, or a dictionary's keys. Types are as written: their reprs vary."""
    node = ast.parse(dedent(inspect.getsource(value))).body[0]
    if is_typeddict(value):
        fields = (f"\n    {ast.unparse(f)}" for f in node.body if isinstance(f, ast.AnnAssign))
        return f"{value.__name__}({ast.unparse(node.bases[0])}):{''.join(fields)}"
    given = inspect.signature(value).parameters.values()
    bare = [each.replace(annotation=each.empty) for each in given if each.name != "self"]
    call = f"{value.__name__}{inspect.Signature(bare)}"
    if inspect.isclass(value):
        return call
    if rest := node.args.kwarg:
        call = call.replace(f"**{rest.arg}", f"**{ast.unparse(rest)}")
    return f"{call} -> {ast.unparse(node.returns)}"


def formats():
    yield from ("# Formats and limits", _overview(READING / "__init__.py")[1], "## Formats")
    for kind, suffixes in known.SUFFIXES.items():
        module = {"jsonl": "json_lines"}.get(kind, kind)
        file = READING / (f"{module}/reader.py" if (READING / module).is_dir() else f"{module}.py")
        names = [f".{suffix}" for suffix in suffixes.split()] + known.NAMES.get(kind, "").split()
        yield from (f"### {kind}", _code(*names), *_overview(file))
    refused = defaultdict(list)
    for suffix, reason in known.refusals().items():
        refused[reason.partition(" files. ")[2]].append(suffix)
    yield "### Not read"
    yield _table(("Files", "What to do"), ((_code(*s), fix) for fix, s in refused.items()))
    for title, file in {
        "Tables": READING / "tables/__init__.py",
        "Speakers": READING / "turns/__init__.py",
        "Dates": READING / "dating/__init__.py",
        "Encodings": READING / "decoding.py",
        "Folders": ROOT / "core/ponder/folders/__init__.py",
    }.items():
        yield from (f"## {title}", _overview(file)[1])
    yield from ("## Limits", _table(("Limit", "Of what"), _limits()))


def _limits():
    for module in map(import_module, LIMITS):
        for name, meaning in _described(module.__file__).items():
            if name.isupper():
                value = getattr(module, name)
                yield f"{value >> 20:,} MiB" if name.endswith("_BYTES") else f"{value:,}", meaning


def metrics():
    def row(metric):
        name = metric._name + "_total" * (metric._type == "counter")
        return _code(name), metric._type, _code(*metric._labelnames), metric._documentation

    yield from ("# Metrics", inspect.getdoc(get_metrics).partition("\n\n")[2], "## With a key")
    gauges = AnalyticsGauges("", GetAnalyticsResponse()).collect()
    rows = ((_code(g.name), g.type, _code(*g._labelnames), g.documentation) for g in gauges)
    yield _table(("Metric", "Type", "Labels", "Meaning"), rows)
    yield "## With the metrics token"
    modules = map(import_module, ("ponder_orchestration.metrics", "ponder.telemetry.metrics"))
    counted = (v for m in modules for v in vars(m).values() if isinstance(v, MetricWrapperBase))
    yield _table(("Metric", "Type", "Labels", "Meaning"), map(row, counted))


@cache
def _described(file):
    return docstrings(ast.parse(Path(file).read_text()).body)


def _overview(file):
    """A module's docstring: its first paragraph, and the rest."""
    return ast.get_docstring(ast.parse(file.read_text())).partition("\n\n")[::2]


def _code(*names):
    return ", ".join(f"`{name}`" for name in names)


def _link(heading):
    anchor = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
    return f"[{_code(heading)}](#{anchor})"


def _table(headings, rows):
    lines = [" | ".join(" ".join(c.split()).replace("|", r"\|") for c in row) for row in rows]
    head = [" | ".join(headings), " | ".join(["---"] * len(headings))]
    return "\n".join(f"| {line} |" for line in [*head, *lines]) if lines else ""


def main():
    fresh = {}
    # `messages` comes after the pages that link to it.
    for page in (settings, commands, http, mcp, messages, grpc, python, formats, metrics):
        title, *blocks = filter(None, page())
        text = "\n\n".join(block.strip() for block in [title, NOTICE, *blocks])
        fresh[REFERENCE / f"{page.__name__}.md"] = text + "\n"
    held = {path: path.read_text() for path in REFERENCE.glob("*.md")}
    stale = sorted(path for path in fresh | held if fresh.get(path) != held.get(path))
    if "--check" in sys.argv:
        names = ", ".join(path.name for path in stale)
        sys.exit(f"Stale in docs/reference: {names}. Run `make reference`." if stale else 0)
    for path in stale:
        if path in fresh:
            path.write_text(fresh[path])
        else:
            path.unlink()


if __name__ == "__main__":
    main()
