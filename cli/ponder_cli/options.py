"""The flags that commands share, and the question that they describe."""

import json
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

from ponder.errors import InvalidInput

if TYPE_CHECKING:
    from ponder.v1.search_pb2 import Question

Command = TypeVar("Command", bound=Callable[..., None])

MODES = ("standard", "keyword", "hybrid", "hierarchical", "agentic")
_BOUNDS = {">": "gt", ">=": "gte", "<": "lt", "<=": "lte"}


def json_option(help: str) -> Callable[[Command], Command]:
    return click.option("--json", "as_json", is_flag=True, help=help)


def collection_option(command: Command) -> Command:
    option = click.option(
        "-c",
        "--collection",
        default="default",
        show_default=True,
        metavar="NAME",
        help="The collection.",
    )
    return option(command)


def day_and_speaker_options(command: Command) -> Command:
    options = [
        click.option("--after", metavar="YYYY-MM-DD", help="Only what is dated then or later."),
        click.option("--before", metavar="YYYY-MM-DD", help="Only what is dated then or earlier."),
        click.option(
            "--speaker",
            "speakers",
            multiple=True,
            metavar="NAME",
            help="Only where they speak: a whole, first or last name, or a handle. Repeat for "
            "several.",
        ),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def question_options(default_mode: str) -> Callable[[Command], Command]:
    """Each flag's destination is its field of the HTTP API."""
    options: list[Callable[[Command], Command]] = [
        click.option(
            "--mode",
            type=click.Choice(MODES),
            default=default_mode,
            show_default=True,
            help="By meaning, by words, by both, by document first, or in rounds with a judge.",
        ),
        click.option(
            "-c",
            "--collection",
            "collections",
            multiple=True,
            metavar="NAME",
            help="Where to look. Repeat for several; '*' is all of them.  [default: default]",
        ),
        click.option(
            "--document-id",
            "documentIds",
            multiple=True,
            metavar="ID",
            help="Only this document, by its id or the end of its path. Repeat for several.",
        ),
        click.option(
            "--recording-id",
            "recordingIds",
            multiple=True,
            metavar="ID",
            help="Only this recording. Repeat for several.",
        ),
        click.option(
            "--source-type",
            "sourceType",
            type=click.Choice(["document", "transcript"]),
            help="Only this kind.",
        ),
        click.option(
            "--metadata",
            multiple=True,
            metavar="KEY=VALUE",
            callback=lambda _context, _option, pairs: _metadata_of(pairs) or None,
            help="Only documents with this value. year=2024 is a number, year='\"2024\"' text. "
            "'year>=2020' and 'due<2026-04-01' are ranges.",
        ),
        day_and_speaker_options,
        click.option("-n", "--limit", type=int, help="Passages to return, 1-100.  [default: 10]"),
        click.option("--threshold", type=float, help="The lowest score to return, 0-1."),
        click.option(
            "--rerank/--no-rerank",
            default=None,
            help="Rescore with the cross-encoder.  [default: only in agentic mode]",
        ),
        click.option("--max-iterations", "maxIterations", type=int, help="Rounds of search, 1-5."),
        click.option(
            "--self-reflection/--no-self-reflection",
            "enableSelfReflection",
            default=None,
            help="Search again when results are poor.  [default: on]",
        ),
    ]

    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def question_from(words: tuple[str, ...], **flags: Any) -> "Question":
    """Checked here as the server will check it, so that a slip costs no wait for the models."""
    from ponder.codec import from_json
    from ponder.conventions.questions import checked_question
    from ponder.v1.search_pb2 import Question

    body = {
        name: (list(value) or None) if isinstance(value, tuple) else value
        for name, value in flags.items()
    }
    try:
        question = from_json({"query": " ".join(words), **body}, Question)
        return checked_question(question, question.mode)
    except InvalidInput as error:
        raise click.UsageError(str(error)) from None


def _metadata_of(conditions: tuple[str, ...]) -> dict[str, Any]:
    """The bounds that are given for one key make one range."""
    values: dict[str, Any] = {}
    ranges: dict[str, dict[str, Any]] = {}
    for condition in conditions:
        if found := re.fullmatch(r"([^=]+?) *([<>]=|[<>](?!.*=)) *(.*)", condition):
            ranges.setdefault(found[1], {})[_BOUNDS[found[2]]] = _value_of(found[3])
        elif found := re.fullmatch(r"([^=]+)=(.*)", condition, re.DOTALL):
            values[found[1]] = _value_of(found[2])
        else:
            raise click.BadParameter(
                f"{condition!r} is not KEY=VALUE, as in team=search. Put a range in quotes, as "
                "in 'year>=2020'."
            )
    if both := sorted(values.keys() & ranges.keys()):
        raise click.BadParameter(f"{both[0]!r} is given both a value and a range. Give it one.")
    return values | ranges


def _value_of(text: str) -> Any:
    try:
        return json.loads(text, parse_constant=str)
    except (ValueError, RecursionError):
        return text
