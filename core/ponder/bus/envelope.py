"""A message as it travels, with the trace context that ties its receipt to its sending."""

from dataclasses import dataclass
from typing import Self, TypeVar

from google.protobuf.message import Message
from opentelemetry.trace import SpanKind

from ponder.telemetry import parent_from, trace_headers, traced

M = TypeVar("M", bound=Message)


@dataclass(frozen=True)
class Envelope:
    system: str
    subject: str
    payload: bytes
    headers: dict[str, str]

    @classmethod
    def seal(cls, system: str, subject: str, message: Message) -> Self:
        with traced(*_describe("send", system, subject), kind=SpanKind.PRODUCER) as span:
            return cls(system, subject, message.SerializeToString(), trace_headers(span))

    def open(self, message_type: type[M]) -> M:
        name, attributes = _describe("process", self.system, self.subject)
        with traced(name, attributes, kind=SpanKind.CONSUMER, parent=parent_from(self.headers)):
            return message_type.FromString(self.payload)


def _describe(operation: str, system: str, subject: str) -> tuple[str, dict[str, str]]:
    template = "ponder.{organisation}.{run}." + subject.split(".", 3)[-1]
    return f"{operation} {template}", {
        "messaging.system.name": system,
        "messaging.operation.name": operation,
        "messaging.operation.type": operation,
        "messaging.destination.name": subject,
        "messaging.destination.template": template,
    }
