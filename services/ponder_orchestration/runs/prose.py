"""The texts that a run writes for itself, any of which may repeat a document's words."""

import re
from collections.abc import Iterator

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message

from ponder.v1.answer_pb2 import Answer
from ponder.v1.events_pb2 import Event
from ponder.v1.runs_pb2 import Run

# Every other string counts as prose, so that a new field is covered without being named here.
_LABELS = {
    "id",
    "dependency",
    "service",
    "sub_query_id",
    "passage_id",
    "document_ids",
    "citation_map",
}
_MARKER = re.compile(r"\[\d+\]")

# A field that holds a text, or a list of them.
Place = tuple[Message, FieldDescriptor]


def places_in_run(run: Run) -> Iterator[Place]:
    """All but its answer."""
    yield run, Run.DESCRIPTOR.fields_by_name["standalone_query"]
    for part in (run.plan, run.search.agentic, *run.thinking, *run.iterations):
        yield from _places_in(part)
    for failure in run.usage.failures:
        yield failure, failure.DESCRIPTOR.fields_by_name["message"]


def places_in_event(event: Event) -> Iterator[Place]:
    for part in (event.plan, event.thinking, event.iteration, event.reset):
        yield from _places_in(part)


def texts_at(place: Place) -> list[str]:
    message, field = place
    value = getattr(message, field.name)
    return list(filter(None, value if field.is_repeated else [value]))


def words_of(answer: Answer) -> str:
    problems = [section.problem for section in answer.sections]
    return "\n".join(
        [_MARKER.sub("", answer.text), answer.short_answer, *answer.missing, *problems]
    )


def _places_in(message: Message) -> Iterator[Place]:
    for field, value in message.ListFields():
        if field.name in _LABELS:
            continue
        if field.type == field.TYPE_STRING:
            yield message, field
        elif field.message_type:
            for inner in value if field.is_repeated else [value]:
                yield from _places_in(inner)
