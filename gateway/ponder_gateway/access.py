"""Who a request is from, and whether a browser may send it."""

import base64
import hmac
import ipaddress
import json
import time
from typing import Literal
from urllib.parse import unquote, urlsplit

from starlette.requests import Request

from ponder.auth.callers import Callers
from ponder.auth.keys import presents, service_token
from ponder.calls import Call
from ponder.conventions.questions import checked_name
from ponder.errors import PermissionDenied, Unauthenticated
from ponder.settings import Settings
from ponder_gateway.monitoring import is_scraper

RUN_TOKEN_SECONDS = 15 * 60
SCRAPER = Call(organisation="", role="read")

# Wherever a key will do, so will a JWT.
Credential = Literal[
    "none", "key", "key or run token", "key or metrics token", "key or service token"
]


class Access:
    def __init__(self, settings: Settings, callers: Callers) -> None:
        self._settings = settings
        self._callers = callers
        self._service_token = service_token(settings)
        self.origins = [origin for origin in settings.ponder_cors_origins.split(",") if origin]
        self.run_tokens = RunTokens(self._service_token)

    async def admit(self, request: Request, credential: Credential) -> Call:
        authorization, path = request.headers.get("authorization"), request.path_params
        if not self._callers.must_authenticate:
            self._check_local(request)
        match credential:
            case "key or run token" if self._callers.must_authenticate and not authorization:
                if token := request.query_params.get("token"):
                    return self.run_tokens.verify(token, unquote(path["id"]))
            case "key or metrics token" if is_scraper(request, self._settings):
                return SCRAPER
            case "key or service token" if presents(authorization, self._service_token):
                return Call(checked_name(unquote(path["name"]), "organisation"), role="admin")
        return await self._callers.admit(authorization)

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
