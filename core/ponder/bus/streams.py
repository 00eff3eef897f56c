"""What Ponder keeps in JetStream: a stream of events, a work queue, and the rates."""

import logging

from nats.aio.client import Client
from nats.js import JetStreamContext
from nats.js.api import AckPolicy, ConsumerConfig, RetentionPolicy, StreamConfig, StreamInfo
from nats.js.errors import APIError, NotFoundError

from ponder.bus.connection import PATIENCE_SECONDS
from ponder.errors import FailedPrecondition
from ponder.settings import Settings

EVENTS = "PONDER"
WORK = "PONDER_WORK"
RATES = "PONDER_RATES"
WORKERS = "workers"
KEPT_SECONDS = 3600
KEPT_BYTES = 256 * 2**20
# By then a worker has found the run in the store.
QUEUED_SECONDS = 60
QUEUED_MESSAGES = 10_000
RACE_SECONDS = 10  # How long two writes to a rate are told apart.
# In a cluster. With fewer, the loss of one node takes a stream with it.
COPIES = 3
# What a cluster says while it starts, or lacks a node, or two processes make a stream at once.
_PASSING = {
    10004,  # incomplete results
    10005,  # no suitable peers
    10008,  # temporarily unavailable
    10009,  # not the leader
    10058,  # the name is in use
    10059,  # no such stream
    10118,  # the stream is offline
    10119,  # the consumer is offline
}

logger = logging.getLogger(__name__)


def jetstream_of(client: Client) -> JetStreamContext:
    return client.jetstream(timeout=PATIENCE_SECONDS)


async def prepare_streams(settings: Settings, client: Client) -> None:
    """On each connection, since a server may come back without its files."""
    jetstream = jetstream_of(client)
    try:
        await _prepare_events(jetstream, settings)
        await _prepare_work(jetstream)
        if settings.ponder_rate_limit:
            rates = StreamConfig(name=RATES, subjects=["ponder.*.rate"], max_msgs_per_subject=1)
            await _kept(jetstream, rates.evolve(duplicate_window=RACE_SECONDS))
    except APIError as error:
        if error.err_code in _PASSING:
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
    events = StreamConfig(
        name=EVENTS,
        subjects=["ponder.*.*.events.*", "ponder.*.*.debug.*"],
        max_age=age or KEPT_SECONDS,
        max_bytes=size or KEPT_BYTES,
    )
    config = (await _kept(jetstream, events)).config
    wanted = config.evolve(max_age=age or config.max_age, max_bytes=size or config.max_bytes)
    if wanted != config:
        # It may not be longer than the age. Zero lets the server choose.
        await jetstream.update_stream(wanted.evolve(duplicate_window=0))


async def _prepare_work(jetstream: JetStreamContext) -> None:
    queue = StreamConfig(
        name=WORK,
        subjects=["ponder.*.*.queued"],
        retention=RetentionPolicy.WORK_QUEUE,
        max_age=QUEUED_SECONDS,
        max_msgs=QUEUED_MESSAGES,
    )
    await _kept(jetstream, queue)
    try:
        await jetstream.consumer_info(WORK, WORKERS)
    except NotFoundError:  # It has as many copies as its stream, now and later.
        workers = ConsumerConfig(durable_name=WORKERS, ack_policy=AckPolicy.EXPLICIT)
        await jetstream.add_consumer(WORK, workers)


async def _kept(jetstream: JetStreamContext, new: StreamConfig) -> StreamInfo:
    """The stream of this name: made if it is missing, and copied if a cluster has room for that."""
    try:
        stream = await jetstream.stream_info(str(new.name))
    except NotFoundError:
        try:
            return await jetstream.add_stream(new.evolve(num_replicas=COPIES))
        except APIError:  # It is a server alone, or too few of a cluster's are up.
            stream = await jetstream.add_stream(new)
    # A server alone would take the change, and keep one copy.
    if stream.cluster and stream.cluster.name and (stream.config.num_replicas or 1) < COPIES:
        try:
            return await jetstream.update_stream(stream.config.evolve(num_replicas=COPIES))
        except APIError as error:
            logger.warning(
                "NATS cannot keep %d copies of %s (%s). The next connection will try again.",
                *(COPIES, new.name, error.description),
            )
    return stream
