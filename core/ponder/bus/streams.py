"""What Ponder keeps in JetStream: a stream of events, and a work queue."""

from contextlib import suppress

from nats.aio.client import Client
from nats.js import JetStreamContext
from nats.js.api import AckPolicy, ConsumerConfig, RetentionPolicy, StreamConfig
from nats.js.errors import APIError, NotFoundError, ServiceUnavailableError

from ponder.bus.connection import PATIENCE_SECONDS
from ponder.errors import FailedPrecondition
from ponder.settings import Settings

EVENTS = "PONDER"
WORK = "PONDER_WORK"
WORKERS = "workers"
KEPT_SECONDS = 3600
KEPT_BYTES = 256 * 2**20
# By then a worker has found the run in the store.
QUEUED_SECONDS = 60
QUEUED_MESSAGES = 10_000
_NO_LEADER_YET = 10008  # A cluster that is starting says so.


def jetstream_of(client: Client) -> JetStreamContext:
    return client.jetstream(timeout=PATIENCE_SECONDS)


async def prepare_streams(settings: Settings, client: Client) -> None:
    """On each connection, since a server may come back without its files."""
    jetstream = jetstream_of(client)
    try:
        await _prepare_events(jetstream, settings)
        await _prepare_work(jetstream)
    except APIError as error:
        if isinstance(error, ServiceUnavailableError) and error.err_code == _NO_LEADER_YET:
            raise
        raise FailedPrecondition(
            f"NATS (PONDER_NATS_URL) cannot keep a stream: "
            f"{error.description or 'JetStream is off'}. "
            "Start it with JetStream on (`nats-server -js`), and room for PONDER_EVENTS_MAX_MB."
        ) from None


async def _prepare_events(jetstream: JetStreamContext, settings: Settings) -> None:
    """A limit that no setting names is left as the operator made it."""
    age_ms, megabytes = settings.ponder_events_max_age_ms, settings.ponder_events_max_mb
    age, size = age_ms and age_ms / 1000, megabytes and megabytes * 2**20
    try:
        config = (await jetstream.stream_info(EVENTS)).config
    except NotFoundError:
        subjects = ["ponder.*.*.events.*", "ponder.*.*.debug.*"]
        await jetstream.add_stream(
            name=EVENTS,
            subjects=subjects,
            max_age=age or KEPT_SECONDS,
            max_bytes=size or KEPT_BYTES,
        )
        return
    wanted = config.evolve(max_age=age or config.max_age, max_bytes=size or config.max_bytes)
    if wanted != config:
        # It may not be longer than the age. Zero lets the server choose.
        await jetstream.update_stream(wanted.evolve(duplicate_window=0))


async def _prepare_work(jetstream: JetStreamContext) -> None:
    with suppress(NotFoundError):
        await jetstream.consumer_info(WORK, WORKERS)
        return
    try:
        await jetstream.stream_info(WORK)
    except NotFoundError:
        queue = StreamConfig(
            name=WORK,
            subjects=["ponder.*.*.queued"],
            retention=RetentionPolicy.WORK_QUEUE,
            max_age=QUEUED_SECONDS,
            max_msgs=QUEUED_MESSAGES,
        )
        await jetstream.add_stream(queue)
    workers = ConsumerConfig(durable_name=WORKERS, ack_policy=AckPolicy.EXPLICIT)
    await jetstream.add_consumer(WORK, workers)
