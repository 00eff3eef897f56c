"""Where replicas keep each organisation's rate: the last message on its subject."""

from collections.abc import Iterator
from contextlib import contextmanager

from nats.js import JetStreamContext
from nats.js.api import Header
from nats.js.errors import APIError, NotFoundError

from ponder.bus.connection import FAILURES, Connection
from ponder.bus.streams import RATES, jetstream_of
from ponder.bus.subjects import rate_subject
from ponder.errors import Unavailable

_WRONG_LAST_SEQUENCE = (10071, 10164)


class JetStreamRates:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    async def read(self, organisation: str) -> tuple[float, int]:
        with self._asking() as jetstream:
            try:
                last = await jetstream.get_last_msg(RATES, rate_subject(organisation))
            except NotFoundError:
                return 0, 0
        return float(last.data or 0), last.seq or 0

    async def write(self, organisation: str, full_at: float, revision: int) -> int | None:
        subject, written = rate_subject(organisation), repr(full_at).encode()
        unchanged = {Header.EXPECTED_LAST_SUBJECT_SEQUENCE.value: str(revision)}
        if revision:  # A 2.9 cluster lets two writes that arrive together pass that check.
            unchanged[Header.MSG_ID.value] = str(revision)
        with self._asking() as jetstream:
            try:
                ack = await jetstream.publish(subject, written, headers=unchanged)
                return None if ack.duplicate else ack.seq
            except APIError as error:
                if error.err_code not in _WRONG_LAST_SEQUENCE:
                    raise
        return None

    @contextmanager
    def _asking(self) -> Iterator[JetStreamContext]:
        try:
            yield jetstream_of(self._connection.client)
        except FAILURES as error:
            raise Unavailable(f"{self._connection.name} is out of reach.") from error
