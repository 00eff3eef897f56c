"""Who a request is from, and whether a browser may send it."""

import ipaddress
from typing import Literal
from urllib.parse import unquote, urlsplit

from starlette.requests import Request

from ponder.auth.callers import Callers
from ponder.auth.keys import presents, service_token
from ponder.calls import Call
from ponder.conventions.questions import checked_name
from ponder.errors import PermissionDenied
from ponder.settings import Settings
from ponder_gateway.monitoring import is_scraper
from ponder_gateway.run_tokens import RecordingTokens, RunTokens, recording_named

SCRAPER = Call(organisation="", role="read")

# Wherever a key will do, so will a JWT.
Credential = Literal[
    "none",
    "key",
    "key or run token",
    "key or recording token",
    "key or metrics token",
    "key or service token",
]


class Access:
    def __init__(self, settings: Settings, callers: Callers) -> None:
        self._settings = settings
        self._callers = callers
        self._service_token = service_token(settings)
        self.origins = [origin for origin in settings.ponder_cors_origins.split(",") if origin]
        self.run_tokens = RunTokens(self._service_token, callers)
        self.recording_tokens = RecordingTokens(self._service_token, callers)
        self.sign_in = None
        if callers.provider and settings.ponder_oidc_client_id:
            from ponder_gateway.sign_in.flow import SignIn

            self.sign_in = SignIn(settings, callers.provider, self._service_token)

    async def admit(self, request: Request, credential: Credential) -> Call:
        authorization, path = request.headers.get("authorization"), request.path_params
        if not self._callers.must_authenticate:
            self._check_local(request)
        match credential:
            case "key or run token" if token := self._token(request):
                return self.run_tokens.verify(token, unquote(path["id"]))
            case "key or recording token" if token := self._token(request):
                collection = request.query_params.get("collection", "")
                return self.recording_tokens.verify(
                    token, recording_named(collection, unquote(path["id"]))
                )
            case "key or metrics token" if is_scraper(request, self._settings):
                return SCRAPER
            case "key or service token" if presents(authorization, self._service_token):
                return Call(checked_name(unquote(path["name"]), "organisation"), role="admin")
        return await self._callers.admit(authorization)

    async def confirm(self, request: Request, credential: Credential, call: Call) -> None:
        """Raises unless what admitted this request to a stream would still admit it as `call`."""
        if credential == "key or run token" and (token := self._token(request)):
            self.run_tokens.verify(token, unquote(request.path_params["id"]))
        else:
            await self._callers.confirm(request.headers.get("authorization"), call)

    def _token(self, request: Request) -> str | None:
        needed = self._callers.must_authenticate and not request.headers.get("authorization")
        return request.query_params.get("token") if needed else None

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
