"""Errors as RFC 9457 problem documents or, on another protocol's routes, in its own shape."""

import math
from collections.abc import Mapping
from http import HTTPStatus
from typing import Literal

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from ponder import errors
from ponder.codec import Json, to_json
from ponder.v1.http_pb2 import Problem
from ponder.v1.openai_pb2 import ChatError, ChatFailure

MEDIA_TYPE = "application/problem+json"
MCP_PATH = "/mcp"

Dialect = Literal["problem", "openai", "json-rpc"]


class TooLarge(errors.InvalidInput):
    """The upload or the body is over its limit."""


class OutOfRange(errors.InvalidInput):
    """The `Range` lies past the end of the recording."""


class ModelNotFound(errors.NotFound):
    """On OpenAI's routes, the model names no collection that the caller may read."""

    code = "model_not_found"


STATUSES = {
    errors.InvalidInput: HTTPStatus.BAD_REQUEST,
    errors.Unauthenticated: HTTPStatus.UNAUTHORIZED,
    errors.PermissionDenied: HTTPStatus.FORBIDDEN,
    errors.NotFound: HTTPStatus.NOT_FOUND,
    ModelNotFound: HTTPStatus.NOT_FOUND,
    errors.FailedPrecondition: HTTPStatus.CONFLICT,
    errors.Cancelled: HTTPStatus.CONFLICT,
    OutOfRange: HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE,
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
_OPENAI_CODES = {
    errors.Unauthenticated: "invalid_api_key",
    errors.Overloaded: "rate_limit_exceeded",
}
# The first of the codes that JSON-RPC leaves to servers, and that MCP's SDKs do not use.
_JSON_RPC_CODE = -32003


def dialect_of(path: str) -> Dialect:
    if path.startswith("/v1/"):
        return "openai"
    return "json-rpc" if path == MCP_PATH else "problem"


def problem_response(error: errors.PonderError, dialect: Dialect = "problem") -> Response:
    headers = _HEADERS.get(type(error), {})
    if error.retry_after:
        headers = {"Retry-After": str(math.ceil(error.retry_after))}
    return _response(error, _status_of(error), headers, dialect)


def no_such_route(request: Request, refusal: Exception) -> Response:
    """What the router raises: an unknown path, or a method that the path does not take."""
    assert isinstance(refusal, HTTPException)
    status, dialect = HTTPStatus(refusal.status_code), dialect_of(request.scope["path"])
    if status == HTTPStatus.METHOD_NOT_ALLOWED and refusal.headers:
        message = f"This route takes {refusal.headers['Allow']}, not {request.method}."
        return _response(errors.InvalidInput(message), status, refusal.headers, dialect)
    unknown = errors.NotFound("There is no such route. /openapi.json lists them.")
    return problem_response(unknown, dialect)


def openai_failure(error: errors.PonderError) -> Json:
    described = ChatError(
        message=str(error),
        type="server_error" if _status_of(error) >= 500 else "invalid_request_error",
        param=error.field,
        code=_OPENAI_CODES.get(type(error), error.code),
    )
    if isinstance(error, errors.Overloaded):
        described.type = "rate_limit_error"
    return to_json(ChatFailure(error=described))


def _status_of(error: errors.PonderError) -> HTTPStatus:
    return STATUSES.get(type(error), HTTPStatus.INTERNAL_SERVER_ERROR)


def _response(
    error: errors.PonderError, status: HTTPStatus, headers: Mapping[str, str], dialect: Dialect
) -> Response:
    if dialect == "openai":
        # Unless they are told, OpenAI's SDKs try a 409 or a 500 again.
        retry = {"X-Should-Retry": str(error.retryable).lower()}
        return JSONResponse(openai_failure(error), status, {**headers, **retry})
    problem = to_json(
        Problem(
            type="about:blank",
            title=status.phrase,
            status=status.value,
            detail=str(error),
            code=error.code,
            retryable=error.retryable,
            field=error.field,
        )
    )
    if dialect == "json-rpc":
        failure = {"code": _JSON_RPC_CODE, "message": str(error), "data": problem}
        return JSONResponse({"jsonrpc": "2.0", "id": None, "error": failure}, status, headers)
    return JSONResponse(problem, status, headers, media_type=MEDIA_TYPE)
