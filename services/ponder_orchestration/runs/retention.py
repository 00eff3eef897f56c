"""Deletes old runs."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager

from ponder.errors import PonderError
from ponder_orchestration.runs.store import RunStore

SWEEP_SECONDS = 3600
_DAY_SECONDS = 24 * 3600

logger = logging.getLogger(__name__)


@contextmanager
def retaining(store: RunStore, days: float | None) -> Iterator[None]:
    """Sweeps while the block lasts. Replicas may sweep together."""
    sweeping = asyncio.create_task(_sweep_forever(store, days)) if days else None
    try:
        yield
    finally:
        if sweeping:
            sweeping.cancel()


async def _sweep_forever(store: RunStore, days: float) -> None:
    while True:
        try:
            if deleted := await store.delete_older_than(days * _DAY_SECONDS):
                logger.info("Deleted %d runs that were over %g days old.", deleted, days)
        except PonderError as error:
            logger.warning("Old runs stay until the next sweep: %s", error)
        await asyncio.sleep(min(SWEEP_SECONDS, max(1, days * _DAY_SECONDS)))
