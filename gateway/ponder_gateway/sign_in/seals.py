"""What a browser keeps for the gateways, and can neither read nor change."""

import base64
import hmac
import json
from dataclasses import asdict, dataclass, field
from itertools import count, takewhile

from cryptography.fernet import Fernet, InvalidToken
from starlette.requests import Request
from starlette.responses import Response

from ponder.codec import Json

REMEMBERED_SECONDS = 30 * 24 * 3600
# A browser drops a cookie of over 4 KiB, and some providers' refresh tokens are longer.
_COOKIE_CHARACTERS = 3800


@dataclass(frozen=True)
class Grant:
    """What renews a session, and how its cookie is kept."""

    refresh_token: str = field(repr=False)
    lasting: bool
    secure: bool


class Seal:
    """It is derived from the service token, so what one replica closes any other can open."""

    def __init__(self, secret: str, purpose: str) -> None:
        self._fernet = Fernet(base64.urlsafe_b64encode(_derived(secret, purpose)))

    def close(self, contents: Json) -> str:
        return self._fernet.encrypt(json.dumps(contents).encode()).decode()

    def open(self, sealed: str, *, within_seconds: int | None = None) -> Json | None:
        try:
            return dict(json.loads(self._fernet.decrypt(sealed.encode(), within_seconds)))
        except InvalidToken:
            return None


class RefreshCookie:
    """Holds a session's refresh token out of scripts' reach.

    It opens only with the session's id. So a tab cannot renew another person's session, and
    another site, which cannot learn the id, can do nothing with it.
    """

    def __init__(self, secret: str, request: Request, session_id: str) -> None:
        self._seal = Seal(secret, f"session {session_id}")
        # A host's cookies are shared by all its ports, and so by any other Ponder there.
        self._prefix = f"ponder-{_derived(secret, 'cookie').hex()[:8]}-"
        self._sent = request.cookies

    def read(self) -> Grant | None:
        pieces = (self._sent.get(f"{self._prefix}{number}", "") for number in count())
        contents = self._seal.open("".join(takewhile(bool, pieces)))
        return Grant(**contents) if contents else None

    def write(self, response: Response, grant: Grant | None) -> None:
        """With no path, it goes only to the routes beside this one, under any proxy's prefix."""
        stale = {name for name in self._sent if name.startswith(self._prefix)}
        if grant:
            sealed = self._seal.close(asdict(grant))
            for number, start in enumerate(range(0, len(sealed), _COOKIE_CHARACTERS)):
                stale.discard(name := f"{self._prefix}{number}")
                response.set_cookie(
                    name,
                    sealed[start : start + _COOKIE_CHARACTERS],
                    max_age=REMEMBERED_SECONDS if grant.lasting else None,
                    path=None,
                    secure=grant.secure,
                    httponly=True,
                    samesite="strict",
                )
        for name in stale:
            response.set_cookie(name, max_age=0, path=None)


def _derived(secret: str, purpose: str) -> bytes:
    return hmac.digest(secret.encode(), f"sign-in: {purpose}".encode(), "sha256")
