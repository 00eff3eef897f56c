"""Who the current work is for, and until when. RPC plumbing carries it from service to service."""

import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace

from ponder.errors import PermissionDenied

ROLES = ("read", "write", "admin")  # Each may do all that the one before it may.
DEFAULT_ROLE = "write"


@dataclass(frozen=True)
class Call:
    organisation: str
    user: str = ""
    role: str = DEFAULT_ROLE
    run_id: str = ""
    deadline: float | None = None  # on the time.monotonic() clock
    groups: tuple[str, ...] = ()

    @property
    def principals(self) -> frozenset[str]:
        """The names by which a list of `readers` can admit this caller."""
        user = [f"user:{self.user}"] if self.user else []
        return frozenset([*user, *(f"group:{group}" for group in self.groups)])


_current: ContextVar[Call] = ContextVar("call")


def current_call() -> Call:
    return _current.get()


def require_admin(action: str) -> None:
    if current_call().role != "admin":
        raise PermissionDenied(f"Only a key with the admin role may {action}.")


def time_left() -> float | None:
    """Seconds until the current call's deadline, if there is a call and it has one."""
    call = _current.get(None)
    if call is None or call.deadline is None:
        return None
    return max(0.0, call.deadline - time.monotonic())


@contextmanager
def acting_as(call: Call) -> Iterator[None]:
    token = _current.set(call)
    try:
        yield
    finally:
        _current.reset(token)


def within(seconds: float) -> AbstractContextManager[None]:
    """Give the calls made inside a deadline, unless they already have an earlier one."""
    left = time_left()
    allowed = seconds if left is None else min(seconds, left)
    return acting_as(replace(current_call(), deadline=time.monotonic() + allowed))
