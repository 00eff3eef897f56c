"""Where runs and their event logs are kept: SQLite, or PostgreSQL if PONDER_DATABASE_URL is set."""

from ponder_orchestration.runs.store.leases import FreeRun, Lease, LeaseLost, Leases
from ponder_orchestration.runs.store.opening import open_store
from ponder_orchestration.runs.store.records import RunStore, no_such_run

__all__ = ["FreeRun", "Lease", "LeaseLost", "Leases", "RunStore", "no_such_run", "open_store"]
