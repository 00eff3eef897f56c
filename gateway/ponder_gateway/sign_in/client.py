"""The gateway as the provider's client: it knows the provider's addresses, and calls them."""

import asyncio
import logging
import math
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

import httpx2
from authlib.integrations.httpx_client import AsyncOAuth2Client

from ponder.auth.oidc import FRESH_SECONDS, discover, through_proxy
from ponder.codec import Json
from ponder.errors import Unavailable
from ponder.settings import Settings, is_trusted_url

CALL_SECONDS = 10
_NEEDED = ("authorization_endpoint", "token_endpoint")
_OPTIONAL = ("revocation_endpoint", "end_session_endpoint")

logger = logging.getLogger(__name__)


class ProviderClient:
    def __init__(self, settings: Settings) -> None:
        self.id = str(settings.ponder_oidc_client_id)
        self.host = str(urlsplit(settings.ponder_oidc_issuer or "").hostname)
        self._settings = settings
        self._described: Json = {}
        self._described_at = -math.inf

    @asynccontextmanager
    async def calling(self) -> AsyncIterator[tuple[AsyncOAuth2Client, Json]]:
        """A connection, and the discovery document. A refusal is Authlib's OAuthError."""
        try:
            async with asyncio.timeout(CALL_SECONDS):
                described = await self._describe()
                # Making a client reads the system's certificates from disk.
                async with await asyncio.to_thread(self._connect, described) as connection:
                    yield connection, described
        except (httpx2.HTTPError, TimeoutError, KeyError, TypeError, ValueError) as error:
            logger.error("Cannot sign anyone in through %s: %r", self.host, error)
            raise Unavailable(
                f"Ponder cannot reach {self.host}, or cannot read its reply. Its log says why."
            ) from None

    def scope(self, described: Json) -> str:
        """Some providers give a refresh token only for `offline_access`, and others refuse that."""
        offered = described.get("scopes_supported", ())
        usual = [each for each in ("profile", "email", "offline_access") if each in offered]
        chosen = (self._settings.ponder_oidc_scopes or "").replace(",", " ").split()
        return " ".join(dict.fromkeys(["openid", *(chosen or usual)]))

    async def _describe(self) -> Json:
        if time.monotonic() - self._described_at >= FRESH_SECONDS:
            described = await discover(str(self._settings.ponder_oidc_issuer))
            for name in (*_NEEDED, *filter(described.get, _OPTIONAL)):
                if not is_trusted_url(described[name]):
                    raise ValueError(f"its {name} is not https")
            self._described, self._described_at = described, time.monotonic()
        return self._described

    def _connect(self, described: Json) -> AsyncOAuth2Client:
        secret, method = self._settings.ponder_oidc_client_secret, "client_secret_basic"
        if not secret:
            method = "none"
        elif method not in described.get("token_endpoint_auth_methods_supported", [method]):
            method = "client_secret_post"
        return AsyncOAuth2Client(
            self.id,
            secret and secret.get_secret_value(),
            token_endpoint_auth_method=method,
            revocation_endpoint_auth_method=method,
            code_challenge_method="S256",
            trust_env=through_proxy(described["token_endpoint"]),
            timeout=CALL_SECONDS,
        )
