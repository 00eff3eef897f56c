"""Credentials: API keys, which decide a caller's organisation, and the services' own token."""

import hashlib
import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import suppress

from ponder.calls import Call
from ponder.errors import FailedPrecondition, InvalidInput, Unauthenticated
from ponder.questions import checked_name
from ponder.settings import Settings, fits_a_header

# With no keys there is one organisation, and whoever is at this machine owns it.
LOCAL_OWNER = Call("default", role="admin")
ROLES = ("read", "write", "admin")


class Keys:
    def __init__(self, settings: Settings) -> None:
        # Looked up by digest, so that timing tells nothing about a key.
        self._calls: dict[bytes, Call] = {}
        for place, entry in _entries(settings):
            key, call = _parse(entry, place)
            if self._calls.setdefault(_digest(key), call) != call:
                raise InvalidInput(f"{place} repeats an earlier key. Give each its own.")

    @property
    def required(self) -> bool:
        return bool(self._calls)

    def authenticate(self, authorization: str | None) -> Call:
        """Who sent this `Authorization` header. With no keys, hosting listens only on loopback."""
        if not self.required:
            return LOCAL_OWNER
        key = bearer_token(authorization)
        if not key:
            raise Unauthenticated(
                "This server needs an API key. Send `Authorization: Bearer KEY`, "
                "or set PONDER_API_KEY for the ponder command."
            )
        if (call := self._calls.get(_digest(key))) is None:
            raise Unauthenticated("This server does not know that API key. Check it for typos.")
        return call


def bearer_token(authorization: str | None) -> str:
    scheme, _, token = (authorization or "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def service_token(settings: Settings) -> str:
    """PONDER_SERVICE_TOKEN, or else one that the processes using this PONDER_DATA share."""
    if settings.ponder_service_token:
        return settings.ponder_service_token.get_secret_value()
    path = settings.ponder_data / "service-token"
    try:
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            # The draft is private, and a link never replaces: racing processes agree on one token.
            with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
                draft.write(secrets.token_urlsafe(32))
                draft.flush()
                os.fsync(draft.fileno())
                with suppress(FileExistsError):
                    os.link(draft.name, path)
        token = path.read_text(errors="replace").strip()
    except OSError as error:
        raise FailedPrecondition(
            f"Cannot use {path}: {error.strerror}. Set PONDER_DATA to a folder that you can write."
        ) from error
    if not fits_a_header(token):
        raise FailedPrecondition(f"{path} is damaged. Delete it, and Ponder makes a new one.")
    return token


def _entries(settings: Settings) -> Iterator[tuple[str, str]]:
    sources = {}
    if settings.ponder_api_keys:
        sources["PONDER_API_KEYS"] = settings.ponder_api_keys.get_secret_value()
    if path := settings.ponder_api_keys_file:
        try:
            sources["PONDER_API_KEYS_FILE"] = path.read_text("utf-8-sig", errors="replace")
        except OSError as error:
            raise InvalidInput(
                f"Cannot read PONDER_API_KEYS_FILE ({path}): {error.strerror}."
            ) from error
    for variable, text in sources.items():
        lines = [line for line in text.splitlines() if not line.lstrip().startswith("#")]
        entries = [entry.strip() for entry in ",".join(lines).split(",") if entry.strip()]
        if not entries:  # An emptied key file must not open the server to everyone.
            raise InvalidInput(f"{variable} holds no keys. Add KEY:ORG, or unset it.")
        for number, entry in enumerate(entries, 1):
            yield f"Entry {number} of {variable}", entry


def _parse(entry: str, place: str) -> tuple[str, Call]:
    # Errors quote no part of the entry: with its fields out of order, any could be the key.
    fields = entry.split(":")
    if not 2 <= len(fields) <= 4 or not fits_a_header(fields[0]):
        raise InvalidInput(f"{place} should be KEY:ORG[:USER[:ROLE]], with an ASCII key.")
    key, organisation, user, role = [*fields, "", ""][:4]
    try:
        checked_name(organisation, "organisation")
    except InvalidInput:
        raise InvalidInput(
            f"{place} has an invalid organisation. Use 1-64 letters, digits, '_' or '-'."
        ) from None
    if role and role not in ROLES:
        raise InvalidInput(f"{place} has an unknown role. Use read, write or admin.")
    return key, Call(organisation, user, role or "write")


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode(errors="replace")).digest()
