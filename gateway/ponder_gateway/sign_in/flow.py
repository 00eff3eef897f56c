"""OpenID Connect's authorization code flow, with PKCE, and the session that it leads to.

The provider sends people back to the page itself. So the gateway need not know its own address,
and never redirects anyone.
"""

import hmac
import secrets
import time
from dataclasses import replace
from urllib.parse import parse_qsl

from authlib.common.urls import add_params_to_uri
from authlib.integrations.base_client import OAuthError
from authlib.oidc.core import CodeIDToken
from joserfc.errors import JoseError
from starlette.requests import Request

from ponder.auth.oidc import CLOCK_SKEW_SECONDS, IdentityProvider
from ponder.calls import Call
from ponder.codec import Json
from ponder.errors import (
    FailedPrecondition,
    InvalidInput,
    PermissionDenied,
    PonderError,
    Unauthenticated,
    Unavailable,
)
from ponder.settings import Settings, is_trusted_url
from ponder.v1.sign_in_pb2 import (
    EndedSession,
    Session,
    SessionEnd,
    SignInAttempt,
    SignInReturn,
    SignInStart,
)
from ponder_gateway.sign_in.client import ProviderClient
from ponder_gateway.sign_in.seals import Grant, RefreshCookie, Seal

ATTEMPT_SECONDS = 30 * 60
_LONGEST_IN_AN_ADDRESS = 4000
_NAME_CLAIMS = ("name", "preferred_username", "email")
_WRONG_CLIENT = ("invalid_client", "unauthorized_client")
_PASSING = ("server_error", "temporarily_unavailable")


class SignIn:
    def __init__(self, settings: Settings, provider: IdentityProvider, secret: str) -> None:
        self._client = ProviderClient(settings)
        self._provider = provider
        self._attempts = Seal(secret, "attempts")
        self._secret = secret
        self.host = self._client.host

    def cookie(self, request: Request, session_id: str) -> RefreshCookie:
        return RefreshCookie(self._secret, request, session_id)

    async def start(self, request: SignInStart) -> SignInAttempt:
        if not is_trusted_url(request.redirect_uri):
            raise InvalidInput(
                f"To sign in through {self.host}, open this page over HTTPS or at localhost.",
                field="redirectUri",
            )
        attempt = {name: secrets.token_urlsafe(32) for name in ("state", "nonce", "code_verifier")}
        attempt["redirect_uri"] = request.redirect_uri
        async with self._client.calling() as (connection, described):
            url, _ = connection.create_authorization_url(
                described["authorization_endpoint"],
                scope=self._client.scope(described),
                prompt="login" if request.afresh else None,
                **attempt,
            )
        sealed = self._attempts.close({**attempt, "lasting": request.lasting})
        return SignInAttempt(url=url, attempt=sealed)

    async def finish(self, request: SignInReturn) -> tuple[Session, Grant | None]:
        returned = dict(parse_qsl(request.query.removeprefix("?")))
        attempt = self._attempts.open(request.attempt, within_seconds=ATTEMPT_SECONDS)
        state = returned.get("state", "").encode()
        if not (attempt and hmac.compare_digest(state, attempt["state"].encode())):
            raise Unauthenticated("That sign-in took too long, or was not begun here. Try again.")
        try:
            if "error" in returned:
                raise OAuthError(returned["error"], returned.get("error_description"))
            async with self._client.calling() as (connection, described):
                tokens = await connection.fetch_token(
                    described["token_endpoint"],
                    grant_type="authorization_code",
                    code=returned.get("code", ""),
                    code_verifier=attempt["code_verifier"],
                    redirect_uri=attempt["redirect_uri"],
                )
        except OAuthError as error:
            raise self._refusal(error, "refused to sign you in") from None
        claims = await self._id_claims(tokens.get("id_token", ""), attempt["nonce"])
        session = await self._session(secrets.token_urlsafe(16), tokens, claims)
        if not session.renewable:
            return session, None
        is_secure = attempt["redirect_uri"].startswith("https:")
        return session, Grant(tokens["refresh_token"], attempt["lasting"], is_secure)

    async def renew(self, session_id: str, grant: Grant | None) -> tuple[Session, Grant]:
        if not grant:
            raise Unauthenticated("Your session has ended. Sign in again to carry on.")
        try:
            async with self._client.calling() as (connection, described):
                tokens = await connection.refresh_token(
                    described["token_endpoint"], grant.refresh_token
                )
        except OAuthError as error:
            raise self._refusal(error, "has ended your session") from None
        claims = await self._id_claims(tokens["id_token"]) if "id_token" in tokens else {}
        session = await self._session(session_id, tokens, claims)
        return session, replace(grant, refresh_token=tokens["refresh_token"])

    async def end(self, request: SessionEnd, grant: Grant | None) -> EndedSession:
        async with self._client.calling() as (connection, described):
            if grant and (revocation := described.get("revocation_endpoint")):
                await connection.revoke_token(revocation, grant.refresh_token, "refresh_token")
        if not (url := described.get("end_session_endpoint")):
            return EndedSession()
        query = {"client_id": self._client.id, "post_logout_redirect_uri": request.redirect_uri}
        hint = {"id_token_hint": request.id_token} if request.id_token else {}
        return EndedSession(url=add_params_to_uri(url, query | hint))

    async def _id_claims(self, id_token: str, nonce: str | None = None) -> Json:
        try:
            claims = await self._provider.verified(id_token, audience=self._client.id)
            expected = {"nonce": nonce, "client_id": self._client.id}
            CodeIDToken(claims, {}, params=expected).validate(leeway=CLOCK_SKEW_SECONDS)
        except (Unauthenticated, JoseError) as error:
            raise Unauthenticated(f"{self.host} gave no valid ID token. {error}") from None
        return claims

    async def _session(self, session_id: str, tokens: Json, claims: Json) -> Session:
        name = next((str(claims[each]) for each in _NAME_CLAIMS if claims.get(each)), "")
        try:
            token, call = await self._credential(tokens)
        except PermissionDenied as error:
            account = f"The account {name or claims.get('sub', '')}".strip()
            raise PermissionDenied(
                f"{account} has no access here. {error} Ask whoever runs this Ponder."
            ) from None
        id_token = tokens.get("id_token", "")
        return Session(
            id=session_id,
            token=token,
            expires_in=int(min(self._provider.expiry_of(token) - time.time(), 2**31 - 1)),
            renewable=bool(tokens.get("refresh_token")),
            organisation=call.organisation,
            user=call.user,
            name=name,
            id_token=id_token if 0 < len(id_token) <= _LONGEST_IN_AN_ADDRESS else None,
        )

    async def _credential(self, tokens: Json) -> tuple[str, Call]:
        """The token that is made out to Ponder. With some providers, only the ID token can be."""
        for token in filter(None, map(tokens.get, ("access_token", "id_token"))):
            try:
                return token, await self._provider.authenticate(token)
            except Unauthenticated:
                continue
        raise FailedPrecondition(
            f"{self.host} gave no JWT whose audience is PONDER_OIDC_AUDIENCE. Have it add that "
            "audience to its access tokens or, to use its ID tokens, set that to the client's id."
        )

    def _refusal(self, error: OAuthError, deed: str) -> PonderError:
        reason = f"{error.description} ({error.error})" if error.description else error.error
        if error.error in _WRONG_CLIENT:
            return FailedPrecondition(
                f"{self.host} refused this Ponder: {reason}. "
                "Check PONDER_OIDC_CLIENT_ID and PONDER_OIDC_CLIENT_SECRET."
            )
        if error.error in _PASSING:
            return Unavailable(f"{self.host} failed: {reason}. Try again shortly.")
        return Unauthenticated(f"{self.host} {deed}: {reason}.")
