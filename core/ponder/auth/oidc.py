"""JWTs from an OpenID Connect provider, checked against the keys that it publishes."""

import asyncio
import logging
import math
import time
from typing import Any

import httpx2
import jwt

from ponder.addresses import Address
from ponder.calls import DEFAULT_ROLE, ROLES, Call
from ponder.conventions.questions import checked_name
from ponder.errors import InvalidInput, PermissionDenied, Unauthenticated, Unavailable
from ponder.settings import Settings, is_trusted_url

# With a symmetric one, anybody who has the published key could sign.
ALGORITHMS = frozenset({"EdDSA", *(f"{a}{n}" for a in ("RS", "PS", "ES") for n in (256, 384, 512))})
CLOCK_SKEW_SECONDS = 30
FETCH_SECONDS = 5
# How long a key that the provider has withdrawn may go on being trusted.
FRESH_SECONDS = 300
# The least time between fetches, so that made-up key ids cannot flood the provider.
COOLDOWN_SECONDS = 5
MAX_USER_LENGTH = 255
MAX_GROUPS_BYTES = 32 * 2**10  # They travel with every call between the services.

Jwk = dict[str, Any]

_REFUSALS: dict[type[Exception], str] = {
    jwt.ExpiredSignatureError: "That token has expired. Get a new one.",
    jwt.ImmatureSignatureError: "That token is not valid yet. Check the clocks.",
    jwt.InvalidIssuerError: "That token's issuer is not PONDER_OIDC_ISSUER.",
    jwt.InvalidAudienceError: "That token's audience is not PONDER_OIDC_AUDIENCE.",
    jwt.MissingRequiredClaimError: "That token lacks one of `exp`, `iss` and `aud`.",
}
_UNSIGNED = "That token is not signed by a key of this server's identity provider."

logger = logging.getLogger(__name__)


class IdentityProvider:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._keys = _PublishedKeys(str(settings.ponder_oidc_issuer), settings.ponder_oidc_jwks_url)

    async def authenticate(self, token: str) -> Call:
        settings = self._settings
        claims = await self.verified(token, audience=settings.ponder_oidc_audience)
        return Call(
            organisation=_organisation(claims, settings.ponder_oidc_organisation_claim),
            user=_user(claims, settings.ponder_oidc_user_claim),
            role=_role(claims, settings.ponder_oidc_role_claim),
            groups=_groups(claims, settings.ponder_oidc_groups_claim),
        )

    @staticmethod
    def expiry_of(token: str) -> float:
        """Of a token that has been authenticated."""
        try:
            claims = jwt.decode(token, options={"verify_signature": False})
        except jwt.PyJWTError:  # It was a key, which has just been revoked.
            return 0
        return float(claims["exp"])

    def lapse_of(self, token: str) -> float:
        """When it stops being taken."""
        return self.expiry_of(token) + CLOCK_SKEW_SECONDS

    async def verified(self, token: str, *, audience: str | None) -> dict[str, Any]:
        # No refusal repeats the library's words, which may quote the token.
        try:
            header = jwt.get_unverified_header(token)
        except (jwt.PyJWTError, ValueError, RecursionError):
            raise Unauthenticated("That is neither a known API key nor a JWT.") from None
        algorithm = str(header.get("alg"))
        if algorithm not in ALGORITHMS:
            raise Unauthenticated("That token is not signed with an asymmetric algorithm.")
        for key in await self._keys.named(header.get("kid")):
            if key.get("alg", algorithm) != algorithm:
                continue
            try:
                return jwt.decode(
                    token,
                    jwt.PyJWK(key, algorithm),
                    algorithms=[algorithm],
                    issuer=self._settings.ponder_oidc_issuer,
                    audience=audience,
                    leeway=CLOCK_SKEW_SECONDS,
                    options={"require": ["exp", "iss", "aud"]},
                )
            except (jwt.PyJWTError, ValueError, TypeError) as error:
                if refusal := _REFUSALS.get(type(error)):
                    raise Unauthenticated(refusal) from None
        raise Unauthenticated(_UNSIGNED)


class _PublishedKeys:
    """The provider's key set. While it cannot be fetched, the last one stays in use."""

    def __init__(self, issuer: str, url: str | None) -> None:
        self._issuer = issuer
        self._url = url
        self._keys: list[Jwk] = []
        self._fetched = self._tried = -math.inf
        self._failing = False
        self._fetching: asyncio.Task[None] | None = None

    async def named(self, key_id: str | None) -> list[Jwk]:
        """The keys with this id, or all of them for a token that names none."""

        def known() -> list[Jwk]:
            return [key for key in self._keys if key_id in (None, key.get("kid"))]

        if not known() or time.monotonic() - self._fetched >= FRESH_SECONDS:
            fetching = self._fetch_unless_recent()
            if not (known() and self._failing):  # or an outage would slow every request
                await asyncio.shield(fetching)
        if self._failing and not known():
            raise Unavailable(
                "This server cannot get its identity provider's keys. Its log says why.",
                retry_after=COOLDOWN_SECONDS,
            )
        return known()

    def _fetch_unless_recent(self) -> asyncio.Task[None]:
        last = self._fetching
        if last and not (last.done() and time.monotonic() - self._tried >= COOLDOWN_SECONDS):
            return last
        self._fetching = asyncio.create_task(self._fetch())
        return self._fetching

    async def _fetch(self) -> None:
        try:
            async with asyncio.timeout(FETCH_SECONDS):
                published = (await _get_object(self._url or await self._discover()))["keys"]
            keys = [key for key in published if key.get("use", "sig") == "sig"]
        except Exception as error:  # The transport's, or whatever a wrong document leads to.
            self._failing = True
            logger.error("Cannot get the signing keys of %s: %r", self._issuer, error)
        else:
            self._keys, self._fetched, self._failing = keys, time.monotonic(), False
        self._tried = time.monotonic()

    async def _discover(self) -> str:
        found = await discover(self._issuer)
        if not is_trusted_url(found["jwks_uri"]):
            raise ValueError("its jwks_uri is not https")
        return str(found["jwks_uri"])


async def discover(issuer: str) -> dict[str, Any]:
    found = await _get_object(f"{issuer.rstrip('/')}/.well-known/openid-configuration")
    if found["issuer"] != issuer:
        raise ValueError(f"it calls itself {found['issuer']}. Correct PONDER_OIDC_ISSUER")
    return found


def through_proxy(url: str) -> bool:
    """A proxy from the environment cannot reach this machine's loopback."""
    return not Address(httpx2.URL(url).host, 0).is_loopback


async def _get_object(url: str) -> dict[str, Any]:
    # Making a client reads the system's certificates from disk.
    http = await asyncio.to_thread(httpx2.AsyncClient, trust_env=through_proxy(url))
    async with http:
        return dict((await http.get(url)).raise_for_status().json())


def _claim(claims: dict[str, Any], name: str) -> Any:
    """By its whole name, which may be a URL, or else by a path such as `realm_access.roles`."""
    if name in claims:
        return claims[name]
    value: Any = claims
    for step in name.split("."):
        value = value.get(step) if isinstance(value, dict) else None
    return value


def _organisation(claims: dict[str, Any], name: str) -> str:
    match _claim(claims, name):
        case str(organisation) | [str(organisation)]:
            try:
                return checked_name(organisation, name)
            except InvalidInput:
                pass
    raise PermissionDenied(
        f"That token's `{name}` claim should name one organisation, "
        "in 1-64 letters, digits, '_' or '-'."
    )


def _user(claims: dict[str, Any], name: str) -> str:
    user = _claim(claims, name)
    if not (isinstance(user, str) and user.isprintable() and 0 < len(user) <= MAX_USER_LENGTH):
        raise PermissionDenied(
            f"That token's `{name}` claim should name its user, in 1-{MAX_USER_LENGTH} characters."
        )
    return user


def _role(claims: dict[str, Any], name: str) -> str:
    """The highest that is listed. A role of some other system, such as `viewer`, grants nothing."""
    claimed = _claim(claims, name)
    if claimed is None:
        return DEFAULT_ROLE
    listed = claimed if isinstance(claimed, list) else str(claimed).split()
    for role in reversed(ROLES):
        if role in listed:
            return role
    raise PermissionDenied(f"That token's `{name}` claim holds none of read, write and admin.")


def _groups(claims: dict[str, Any], name: str) -> tuple[str, ...]:
    """A string is one group, since a group's name may hold spaces."""
    claimed = _claim(claims, name)
    listed = [] if claimed is None else claimed if isinstance(claimed, list) else [claimed]
    if not all(isinstance(group, str) and group.isprintable() for group in listed):
        raise PermissionDenied(f"That token's `{name}` claim should list its groups by name.")
    if len("\n".join(listed).encode()) > MAX_GROUPS_BYTES:
        raise PermissionDenied(
            f"That token's `{name}` claim is over {MAX_GROUPS_BYTES >> 10} KiB. "
            "Have its issuer list only the groups that Ponder needs."
        )
    return tuple(sorted(set(listed) - {""}))
