"""Reading the protos that come back, whose enums are bare numbers and whose events are unions."""

from typing import Literal

from google.protobuf.message import Message

from ponder.codec.layout import words
from ponder.conventions.steps import numbered
from ponder.v1.events_pb2 import Event

EventKind = Literal[
    "run",
    "plan",
    "thinking",
    "iteration",
    "evidence",
    "answer_delta",
    "answer",
    "reset",
    "done",
    "error",
]


def word_of(message: Message, field: str) -> str:
    """An enum field as the HTTP API spells it: `word_of(run.answer, "verdict")` is "answered".

    It is empty where the field has no value.
    """
    enums = {each.name: each.enum_type for each in message.DESCRIPTOR.fields if each.enum_type}
    if field not in enums:
        held = ", ".join(enums) or "none"
        raise ValueError(f"{message.DESCRIPTOR.name} has no enum field {field!r}. It has {held}.")
    return words(enums[field]).get(getattr(message, field), "")


def kind_of(event: Event) -> EventKind | None:
    """The name of the field that holds its content. None for a kind that a newer server added."""
    return event.WhichOneof("kind")


def describe(event: Event) -> str:
    """An event as one line for a person to read, such as "thinking: Found the designer"."""
    return " ".join(f"{kind_of(event) or 'unknown'}: {_gist(event)}".split())


def _gist(event: Event) -> str:
    match kind_of(event):
        case "run":
            return event.run.query
        case "plan":
            return numbered(event.plan)
        case "thinking":
            return event.thinking.text
        case "iteration":
            search = event.iteration
            found = f" → {search.short_answer}" if search.short_answer else ""
            how = word_of(search, "strategy")
            return f"round {search.round} of {search.max_rounds}, {how} “{search.query}”{found}"
        case "evidence":
            return "; ".join(each.title or each.document_id for each in event.evidence.passages)
        case "answer_delta":
            return event.answer_delta.text
        case "answer":
            return event.answer.text
        case "reset":
            return event.reset.reason
        case "done":
            return word_of(event.done, "status")
        case "error":
            return event.error.message
    return ""
