"""Ends an event stream once the credential that opened it no longer holds."""

from collections.abc import Awaitable, Callable

from starlette.datastructures import Headers
from starlette.types import Message, Send

from ponder.errors import PonderError


def until_revoked(send: Send, confirm: Callable[[], Awaitable[None]]) -> Send:
    """Once the response has ended, the server tells its handler that the caller has left. They may
    resume with a credential that holds."""
    streaming = revoked = False

    async def send_if_confirmed(message: Message) -> None:
        nonlocal streaming, revoked
        if message["type"] == "http.response.start":
            kind = Headers(raw=list(message.get("headers", ()))).get("content-type", "")
            streaming = kind.startswith("text/event-stream")
        elif streaming:
            try:
                await confirm()
            except PonderError:
                if not revoked:
                    revoked = True
                    await send({"type": "http.response.body", "body": b""})
        if not revoked:
            await send(message)

    return send_if_confirmed
