"""Errors as RFC 9457 problem documents."""

import math
from collections.abc import Mapping
from http import HTTPStatus

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from ponder import errors
from ponder.codec import to_json
from ponder.v1.http_pb2 import Problem

MEDIA_TYPE = "application/problem+json"


class TooLarge(errors.InvalidInput):
    pass


_STATUSES = {
    errors.InvalidInput: HTTPStatus.BAD_REQUEST,
    errors.Unauthenticated: HTTPStatus.UNAUTHORIZED,
    errors.PermissionDenied: HTTPStatus.FORBIDDEN,
    errors.NotFound: HTTPStatus.NOT_FOUND,
    errors.FailedPrecondition: HTTPStatus.CONFLICT,
    TooLarge: HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
    errors.Overloaded: HTTPStatus.TOO_MANY_REQUESTS,
    errors.Unavailable: HTTPStatus.SERVICE_UNAVAILABLE,
    errors.DeadlineExceeded: HTTPStatus.GATEWAY_TIMEOUT,
}
_HEADERS: dict[type[errors.PonderError], Mapping[str, str]] = {
    errors.Unauthenticated: {"WWW-Authenticate": "Bearer"},
    errors.Overloaded: {"Retry-After": "1"},
    errors.Unavailable: {"Retry-After": "1"},
}


def problem_response(error: errors.PonderError) -> Response:
    status = _STATUSES.get(type(error), HTTPStatus.INTERNAL_SERVER_ERROR)
    if error.retry_after:
        return _response(error, status, {"Retry-After": str(math.ceil(error.retry_after))})
    return _response(error, status, _HEADERS.get(type(error)))


def no_such_route(request: Request, refusal: Exception) -> Response:
    """What the router raises: an unknown path, or a method that the path does not take."""
    assert isinstance(refusal, HTTPException)
    status = HTTPStatus(refusal.status_code)
    if status == HTTPStatus.METHOD_NOT_ALLOWED and refusal.headers:
        message = f"This route takes {refusal.headers['Allow']}, not {request.method}."
        return _response(errors.InvalidInput(message), status, refusal.headers)
    return problem_response(errors.NotFound("There is no such route. /openapi.json lists them."))


def _response(
    error: errors.PonderError, status: HTTPStatus, headers: Mapping[str, str] | None
) -> Response:
    problem = Problem(
        type="about:blank",
        title=status.phrase,
        status=status.value,
        detail=str(error),
        code=error.code,
        retryable=error.retryable,
        field=error.field,
    )
    return JSONResponse(to_json(problem), status, headers, media_type=MEDIA_TYPE)
