"""Who a request is from, and whether a browser may send it."""

import base64
import hmac
import ipaddress
import json
import time
from urllib.parse import urlsplit

from starlette.requests import Request

from ponder.calls import Call
from ponder.errors import PermissionDenied, Unauthenticated
from ponder.keys import Keys, service_token
from ponder.settings import Settings

RUN_TOKEN_SECONDS = 15 * 60


class Access:
    def __init__(self, settings: Settings, keys: Keys) -> None:
        self._keys = keys
        self.origins = [origin for origin in settings.ponder_cors_origins.split(",") if origin]
        self.run_tokens = RunTokens(service_token(settings))

    def identify(self, request: Request, *, watching: str | None = None) -> Call:
        """`watching` is the run whose token may stand in for a key."""
        authorization, token = (
            request.headers.get("authorization"),
            request.query_params.get("token"),
        )
        if not self._keys.required:
            self._check_local(request)
        elif watching and token and not authorization:
            return self.run_tokens.verify(token, watching)
        return self._keys.authenticate(authorization)

    def _check_local(self, request: Request) -> None:
        """With no key to ask for, keep out other machines, and other sites' pages on this one."""
        host = request.headers.get("host", "").lower()
        # A site can point its own name at 127.0.0.1, and only the Host header gives that away.
        if not (request.client and _is_loopback(request.client.host) and _names_loopback(host)):
            raise PermissionDenied(
                "Without API keys, Ponder answers only this machine, as localhost or 127.0.0.1. "
                "Set PONDER_API_KEYS to serve other names and machines.",
                field="Host",
            )
        origin = request.headers.get("origin")
        allowed = (f"http://{host}", f"https://{host}", *self.origins)
        if origin is not None and origin.lower() not in allowed and "*" not in allowed:
            raise PermissionDenied(
                "Pages from this origin may not call Ponder. Add it to PONDER_CORS_ORIGINS.",
                field="Origin",
            )


class RunTokens:
    """A browser's EventSource sends no headers, and a key must never travel in a URL."""

    def __init__(self, secret: str) -> None:
        # Derived, so that every replica agrees on it and a token tells nothing of the secret.
        self._key = hmac.digest(secret.encode(), b"run tokens", "sha256")

    def issue(self, call: Call, run_id: str, *, seconds: float = RUN_TOKEN_SECONDS) -> str:
        claims = json.dumps([call.organisation, call.user, int(time.time() + seconds)])
        return self._signed(claims.encode().hex(), run_id)

    def verify(self, token: str, run_id: str) -> Call:
        claims = token.partition(".")[0]
        if not hmac.compare_digest(token.encode(), self._signed(claims, run_id).encode()):
            raise Unauthenticated("That token is not for this run. Use its eventsUrl as given.")
        organisation, user, expires = json.loads(bytes.fromhex(claims))
        if expires < time.time():
            raise Unauthenticated("That token has expired. Send an API key instead.")
        return Call(organisation, user, role="read")

    def _signed(self, claims: str, run_id: str) -> str:
        signature = hmac.digest(self._key, f"{claims}.{run_id}".encode(), "sha256")
        return f"{claims}.{base64.urlsafe_b64encode(signature).decode().rstrip('=')}"


def _names_loopback(host_header: str) -> bool:
    try:
        name = urlsplit(f"//{host_header}").hostname or ""
    except ValueError:
        return False
    return name == "localhost" or name.endswith(".localhost") or _is_loopback(name)


def _is_loopback(address: str) -> bool:
    try:
        return ipaddress.ip_address(address.removeprefix("::ffff:")).is_loopback
    except ValueError:
        return False
