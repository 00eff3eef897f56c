"""Failures that a person can act on. Each message names the cause and, where known, the fix."""

from typing import ClassVar


class PonderError(Exception):
    """The base of every error. On its own it is a fault in Ponder, which the server's log explains.

    Its message is safe to show to the caller, and it crosses gRPC and HTTP with its kind intact. It
    has a stable `code`, and is `retryable` or not. `retry_after` is in seconds.
    """

    code: ClassVar[str] = "internal"
    retryable: ClassVar[bool] = False

    def __init__(
        self, message: str, *, field: str | None = None, retry_after: float | None = None
    ) -> None:
        super().__init__(message)
        self.field = field
        self.retry_after = retry_after


class InvalidInput(PonderError):
    """The request is wrong, or too large."""

    code = "invalid_argument"


class NotFound(PonderError):
    """There is no such thing, or it is not the caller's to see."""

    code = "not_found"


class Unauthenticated(PonderError):
    """The key or token is missing, unknown or expired."""

    code = "unauthenticated"


class PermissionDenied(PonderError):
    """The key's role may not do this, or the host or origin is refused."""

    code = "permission_denied"


class FailedPrecondition(PonderError):
    """The request is sound, but cannot be met yet, as with an empty library or a held store."""

    code = "failed_precondition"


class Overloaded(PonderError):
    """The caller has their share of a full queue, or the organisation is over a limit."""

    code = "resource_exhausted"
    retryable = True


class Unavailable(PonderError):
    """A service or a store is out of reach, or its disk is full."""

    code = "unavailable"
    retryable = True


class Cancelled(PonderError):
    """The work was stopped on request."""

    code = "cancelled"


class DeadlineExceeded(PonderError):
    """A service did not reply in time."""

    code = "deadline_exceeded"
    retryable = True


def error_with_code(code: str, message: str, *, field: str | None = None) -> PonderError:
    """Rebuild an error that was sent or stored as its code."""
    kinds = {kind.code: kind for kind in reversed(PonderError.__subclasses__())}
    return kinds.get(code, PonderError)(message, field=field)
