"""Where runs and their event logs are kept."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from ponder.errors import NotFound
from ponder.v1.analytics_pb2 import GetAnalyticsRequest, GetAnalyticsResponse
from ponder.v1.conversations_pb2 import Rewrite
from ponder.v1.events_pb2 import Event
from ponder.v1.orchestration_pb2 import (
    ListConversationsRequest,
    ListConversationsResponse,
    ListRunEventsResponse,
    ListRunsRequest,
    ListRunsResponse,
)
from ponder.v1.runs_pb2 import Run, RunStatus

UNFINISHED = (RunStatus.RUN_STATUS_QUEUED, RunStatus.RUN_STATUS_RUNNING)
MAX_REWRITES = 500


@dataclass(frozen=True)
class Unfinished:
    organisation: str
    run: Run
    last_sequence: int
    cancel_requested: bool


class RunStore(Protocol):
    """Reading a run that the organisation does not have raises NotFound."""

    async def save(self, organisation: str, run: Run, events: Sequence[Event]) -> None:
        """Commit the run as it is now, together with the next events of its log."""

    async def get(self, organisation: str, run_id: str) -> Run: ...

    async def events(self, organisation: str, run_id: str, after: int) -> ListRunEventsResponse: ...

    async def history(self, organisation: str, request: ListRunsRequest) -> ListRunsResponse:
        """One page of `request.limit` runs, newest first."""

    async def analytics(
        self, organisation: str, request: GetAnalyticsRequest
    ) -> GetAnalyticsResponse:
        """Aggregates the `Measures` of the runs that have ended, without loading a run."""

    async def conversations(
        self, organisation: str, user: str, request: ListConversationsRequest
    ) -> ListConversationsResponse:
        """One page of `request.limit`, without their turns. `user` is the caller."""

    async def rate(self, organisation: str, run: Run, rewrites: Sequence[Rewrite]) -> None:
        """Commit an ended run's feedback, and these in place of its earlier rewrites."""

    async def rewrites(self, organisation: str, collections: Sequence[str]) -> list[Rewrite]:
        """Of the newest `MAX_REWRITES`, the newest for each query. One goes when its run does."""

    async def delete_rewrites(self, organisation: str, collection: str) -> None: ...

    async def request_cancel(self, organisation: str, run_id: str) -> None: ...

    async def delete(self, organisation: str, run_id: str) -> None: ...

    async def replace(self, organisation: str, run: Run, events: Sequence[Event]) -> None:
        """Overwrite an ended run and its whole log, and forget its rewrites, if it still exists."""

    async def scrub(self) -> None:
        """Leave no byte of what was deleted or replaced on disk."""

    async def unfinished(self) -> list[Unfinished]:
        """Every organisation's runs that have not ended."""


def no_such_run(run_id: str) -> NotFound:
    return NotFound(f"There is no run {run_id[:80]!r}. It may have been deleted.", field="runId")
