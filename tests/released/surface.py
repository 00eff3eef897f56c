"""The names that programs depend on, as (kind, name) pairs. Buf guards those in the protos."""

import inspect
import textwrap
from importlib import import_module
from itertools import groupby

import click

from ponder.errors import PonderError
from ponder.settings import Settings
from ponder_cli.main import main
from ponder_gateway.mcp.tools import TOOLS
from ponder_gateway.routes import OPERATIONS

PUBLIC_MODULES = ("ponder", "ponder.client", "ponder.errors")


def surface():
    return {
        *((f"route {operation.method}", operation.route) for operation in OPERATIONS),
        *(("setting", name.upper()) for name in Settings.model_fields),
        *(("error code", kind.code) for kind in (PonderError, *PonderError.__subclasses__())),
        *(("MCP tool", name) for name in TOOLS),
        *_command("ponder", main),
        *(pair for name in PUBLIC_MODULES for pair in _module(import_module(name))),
    }


def as_text(pairs):
    lines = []
    for kind, group in groupby(sorted(pairs), lambda pair: pair[0]):
        names = " ".join(name for _, name in group)
        room = 98 - len(kind)
        wrapped = textwrap.wrap(names, room, break_long_words=False, break_on_hyphens=False)
        lines += [f"{kind}: {line}\n" for line in wrapped]
    return "".join(lines)


def from_text(text):
    lines = (line.split(": ") for line in text.splitlines())
    return {(kind, name) for kind, names in lines for name in names.split()}


def _command(path, command):
    for option in command.params:
        if isinstance(option, click.Option):
            yield from ((path, flag) for flag in (*option.opts, *option.secondary_opts))
    for name, subcommand in getattr(command, "commands", {}).items():
        yield path, name
        yield from _command(f"{path} {name}", subcommand)


def _module(module):
    defined = [n for n, v in vars(module).items() if inspect.getmodule(v) is module]
    for name in _public(getattr(module, "__all__", defined)):
        yield f"from {module.__name__}", name
        # The kinds of error differ only in their codes.
        if (value := getattr(module, name)) not in PonderError.__subclasses__():
            yield from _definition(name, value)


def _definition(path, value):
    """A class's members, and the parameters of whatever is called."""
    if inspect.isclass(value):
        ours = [kind for kind in value.__mro__ if kind.__module__.startswith("ponder")]
        members = {name for kind in ours for name in vars(kind) | inspect.get_annotations(kind)}
        for name in _public(members):
            yield f"class {path}", name
            yield from _definition(f"{path}.{name}", getattr(value, name, None))
        value = value.__init__
    if inspect.isfunction(value):
        parameters = _public(inspect.signature(value).parameters)
        yield from ((f"{path}()", name) for name in parameters if name != "self")


def _public(names):
    return [name for name in names if not name.startswith("_")]
