"""Callers from outside: who each is, by API key or JWT, and how often they may call."""

import math

from ponder.auth.keys import Keys, bearer_token, digest_of
from ponder.auth.rates import RateLimit, SharedRates
from ponder.calls import Call
from ponder.errors import Unauthenticated
from ponder.settings import Settings

# With no keys there is one organisation, and whoever is at this machine owns it.
LOCAL_OWNER = Call("default", role="admin")


class Callers:
    """A process has one, so that its HTTP and gRPC callers draw on the same allowance."""

    def __init__(self, settings: Settings) -> None:
        self.keys = Keys(settings)
        # From the settings alone: nothing that later happens to a key file can open the server.
        self.must_authenticate = settings.authenticates
        self.provider = None
        if settings.ponder_oidc_issuer:
            from ponder.auth.oidc import IdentityProvider

            self.provider = IdentityProvider(settings)
        rate = settings.ponder_rate_limit
        self._limit = RateLimit(rate, settings.ponder_rate_burst or rate) if rate else None

    def share_rates(self, shared: SharedRates | None) -> None:
        """Count with the other replicas from now on, if there can be any."""
        if self._limit:
            self._limit.shared = shared

    async def admit(self, authorization: str | None) -> Call:
        """Who sent this `Authorization` header. The request counts towards their rate."""
        call = await self._identify(bearer_token(authorization))
        if self._limit:
            await self._limit.spend(call.organisation)
        return call

    async def confirm(self, authorization: str | None, call: Call) -> None:
        """For a stream that is under way: raises unless the header still says the same of them."""
        if await self._identify(bearer_token(authorization)) != call:
            raise Unauthenticated("That API key's entry has changed. Call again.")

    def lifeline(self, authorization: str | None) -> tuple[bytes, float]:
        """What an admitted credential lasts by: a key's digest, or the time that a JWT lapses."""
        credential = bearer_token(authorization)
        if self.provider and not self.keys.owner_of(credential):
            return b"", self.provider.lapse_of(credential)
        return digest_of(credential) if self.must_authenticate else b"", math.inf

    async def _identify(self, credential: str) -> Call:
        if not self.must_authenticate:  # Hosting then listens only on loopback.
            return LOCAL_OWNER
        if not credential:
            raise Unauthenticated(
                f"This server needs an API key{' or a JWT' if self.provider else ''}. "
                "Send `Authorization: Bearer KEY`, or set PONDER_API_KEY for the ponder command."
            )
        if call := self.keys.owner_of(credential):
            return call
        if self.provider:
            return await self.provider.authenticate(credential)
        raise Unauthenticated("This server does not know that API key. Check it for typos.")
