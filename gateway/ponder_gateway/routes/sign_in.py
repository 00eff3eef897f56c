"""Signing in to the page through the identity provider. None of it needs a key."""

from contextlib import suppress
from typing import TYPE_CHECKING

from google.protobuf.message import Message
from starlette.responses import Response

from ponder.errors import FailedPrecondition, PermissionDenied, Unavailable
from ponder.v1.sign_in_pb2 import (
    EndedSession,
    Session,
    SessionEnd,
    SessionRenewal,
    SignInAttempt,
    SignInOptions,
    SignInReturn,
    SignInStart,
)
from ponder_gateway.exchange import Exchange, reply
from ponder_gateway.operations import Operations

if TYPE_CHECKING:
    from ponder_gateway.sign_in.flow import SignIn

_MAX_BYTES = 2**20

operations = Operations()


@operations.add("GET", "/api/sign-in", replies={200: SignInOptions}, credential="none")
async def get_sign_in_options(exchange: Exchange) -> Response:
    """Whether people can sign in through an identity provider."""
    sign_in = exchange.access.sign_in
    return _private(SignInOptions(provider=sign_in.host if sign_in else None))


@operations.add(
    "POST", "/api/sign-in/start", body=SignInStart, replies={200: SignInAttempt}, credential="none"
)
async def start_sign_in(exchange: Exchange) -> Response:
    """Get the address at which a person signs in."""
    request = await exchange.body(SignInStart, limit=_MAX_BYTES)
    return _private(await _sign_in(exchange).start(request))


@operations.add(
    "POST", "/api/sign-in/finish", body=SignInReturn, replies={200: Session}, credential="none"
)
async def finish_sign_in(exchange: Exchange) -> Response:
    """Trade what the provider sent back for a token, and a cookie that renews it."""
    # Another site's form could put a cookie of its own in place of the person's.
    if exchange.request.headers.get("sec-fetch-site") == "cross-site":
        raise PermissionDenied("A sign-in cannot be finished from another site's page.")
    request, sign_in = await exchange.body(SignInReturn, limit=_MAX_BYTES), _sign_in(exchange)
    session, grant = await sign_in.finish(request)
    sign_in.cookie(exchange.request, session.id).write(response := _private(session), grant)
    return response


@operations.add(
    "POST", "/api/sign-in/renew", body=SessionRenewal, replies={200: Session}, credential="none"
)
async def renew_session(exchange: Exchange) -> Response:
    """Get a session's next token, with its cookie.

    Send one at a time: a provider may end a session whose refresh token is used twice.
    """
    request, sign_in = await exchange.body(SessionRenewal, limit=_MAX_BYTES), _sign_in(exchange)
    cookie = sign_in.cookie(exchange.request, request.id)
    session, grant = await sign_in.renew(request.id, cookie.read())
    cookie.write(response := _private(session), grant)
    return response


@operations.add(
    "POST", "/api/sign-in/end", body=SessionEnd, replies={200: EndedSession}, credential="none"
)
async def end_session(exchange: Exchange) -> Response:
    """Revoke a session's refresh token, and drop its cookie.

    Tokens that it has given hold until they expire.
    """
    request, sign_in = await exchange.body(SessionEnd, limit=_MAX_BYTES), _sign_in(exchange)
    cookie, ended = sign_in.cookie(exchange.request, request.id), EndedSession()
    grant = cookie.read()
    with suppress(Unavailable):  # Without its cookie, the session is over all the same.
        ended = await sign_in.end(request, grant)
    response = _private(ended)
    if grant:
        cookie.write(response, None)
    return response


def _sign_in(exchange: Exchange) -> "SignIn":
    if not exchange.access.sign_in:
        raise FailedPrecondition("This server signs nobody in. Set PONDER_OIDC_CLIENT_ID.")
    return exchange.access.sign_in


def _private(message: Message) -> Response:
    return reply(message, headers={"Cache-Control": "no-store"})
