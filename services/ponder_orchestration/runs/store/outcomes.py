"""How each question has fared over its runs. One index says, so that no run is loaded for it."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from ponder.v1.runs_pb2 import Run
from ponder_orchestration.runs.gist import question_key
from ponder_orchestration.runs.store.database import Batch, Database, marks

BAD_RATING, GOOD_RATING = 2, 4  # at most, and at least
_AT_ONCE = 200
_KEYED = "organisation = ? AND question_key IS NOT NULL AND question_key <> '' AND created_us >= ?"
_UNKEYED = "organisation = ? AND question_key IS NULL AND status = 'completed'"


class Miss(NamedTuple):
    """A run whose asker went without a good answer."""

    question_key: str
    run_id: str
    user: str
    created_us: int
    rated_badly: bool


class Outcomes:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def misses(self, organisation: str, since_us: int) -> list[Miss]:
        """Those that no later run has made up for, as `Demand` in unanswered.proto has it."""

        def latest(condition: str) -> str:
            return f"""max(CASE WHEN succeeded = 1 AND {condition} THEN created_us ELSE -1 END)
                       OVER (PARTITION BY question_key)"""

        rows = await self._database.read(
            organisation,
            f"""SELECT question_key, id, user_id, created_us,
                       coalesce(rating <= {BAD_RATING}, FALSE)
                FROM (SELECT question_key, id, user_id, created_us, succeeded, rating,
                             {latest(f"rating >= {GOOD_RATING}")} AS approved_us,
                             {latest(f"(rating IS NULL OR rating >= {GOOD_RATING})")} AS answered_us
                      FROM agentic_search_logs WHERE {_KEYED}) AS runs
                WHERE succeeded = 0 AND created_us > answered_us
                   OR succeeded = 1 AND rating <= {BAD_RATING} AND created_us > approved_us""",
            *(organisation, since_us),
        )
        return list(map(Miss._make, rows))

    async def rated(self, organisation: str, since_us: int, limit: int) -> list[str]:
        """Of each question, the id of the latest run that was rated well or badly. Newest first."""
        rows = await self._database.read(
            organisation,
            f"""SELECT id FROM (
                    SELECT id, created_us, row_number() OVER
                           (PARTITION BY question_key ORDER BY created_us DESC) AS place
                    FROM agentic_search_logs
                    WHERE {_KEYED} AND (rating <= {BAD_RATING} OR rating >= {GOOD_RATING})) AS runs
                WHERE place = 1 ORDER BY created_us DESC, id LIMIT ?""",
            *(organisation, since_us, limit),
        )
        return [run_id for (run_id,) in rows]

    async def runs(self, organisation: str, run_ids: Sequence[str]) -> dict[str, Run]:
        """Those that are still there."""
        found: dict[str, Run] = {}
        for start in range(0, len(run_ids), _AT_ONCE):
            some = run_ids[start : start + _AT_ONCE]
            rows = await self._database.read(
                organisation,
                f"""SELECT id, run FROM agentic_search_logs
                    WHERE organisation = ? AND id IN ({marks(len(some))})""",
                *(organisation, *some),
            )
            found |= {run_id: Run.FromString(run) for run_id, run in rows}
        return found

    async def catch_up(self, organisation: str, seconds: float) -> bool:
        """Key the runs from before there were keys, newest first. Returns whether all now have one.

        A migration cannot: it is only SQL, and sees no organisation's rows in PostgreSQL.
        """
        deadline = time.monotonic() + seconds
        newest = f"SELECT id FROM agentic_search_logs WHERE {_UNKEYED} ORDER BY created_us DESC"
        keying = """UPDATE agentic_search_logs SET question_key = ?
                    WHERE organisation = ? AND id = ? AND question_key IS NULL"""
        while rows := await self._database.read(
            organisation, f"{newest} LIMIT {_AT_ONCE}", organisation
        ):
            if time.monotonic() > deadline:
                return False
            runs = await self.runs(organisation, [run_id for (run_id,) in rows])
            keys = [(question_key(run) or "", organisation, run_id) for run_id, run in runs.items()]
            await self._database.transact(organisation, "SELECT 1", then=[Batch(keying, keys)])
        return True
