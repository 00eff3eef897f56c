"""Credentials: API keys, which decide a caller's organisation, and the services' own token."""

import asyncio
import hashlib
import hmac
import logging
import os
import secrets
import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from ponder.calls import DEFAULT_ROLE, ROLES, Call
from ponder.conventions.questions import checked_name
from ponder.disk import as_text
from ponder.errors import FailedPrecondition, InvalidInput
from ponder.settings import Settings, fits_a_header

POLL_SECONDS = 0.5

logger = logging.getLogger(__name__)


class Keys:
    def __init__(self, settings: Settings) -> None:
        self._listed = settings.ponder_api_keys
        self._path = settings.ponder_api_keys_file
        self._loaded = self._last_read = _read(self._path) if self._path else None
        self._calls = self._table(self._loaded)

    def owner_of(self, key: str) -> Call | None:
        return self._calls.get(digest_of(key))

    def digests_of(self, owner: Call) -> list[bytes]:
        """Of the keys whose entries say just this."""
        return [digest for digest, call in self._calls.items() if call == owner]

    @asynccontextmanager
    async def following_the_file(self) -> AsyncIterator[None]:
        async def follow() -> None:
            while self._path:
                await asyncio.sleep(POLL_SECONDS)
                await asyncio.to_thread(self.reload)

        following = asyncio.create_task(follow())
        try:
            yield
        finally:
            following.cancel()

    def reload(self) -> None:
        """Take up a change once it has been read twice: half a line can be a key with more rights.

        The file is read by its path, so a swapped symlink is a change like any other.
        """
        before, self._last_read = self._last_read, _read(self._path) if self._path else None
        if before != self._last_read or before == self._loaded:
            return
        self._loaded = before
        try:
            calls = self._table(before)
        except InvalidInput as error:
            logger.error("%s The %d keys from before stay in use.", error, len(self._calls))
            return
        added, removed = calls.keys() - self._calls.keys(), self._calls.keys() - calls.keys()
        self._calls = calls
        logger.warning(
            "Reloaded PONDER_API_KEYS_FILE: %d keys, %d added, %d removed.",
            *map(len, (calls, added, removed)),
        )

    def _table(self, file: "bytes | _Unreadable | None") -> dict[bytes, Call]:
        """By digest, so that timing tells nothing about a key."""
        sources = {"PONDER_API_KEYS": self._listed.get_secret_value()} if self._listed else {}
        if isinstance(file, _Unreadable):
            raise InvalidInput(f"Cannot read PONDER_API_KEYS_FILE ({self._path}): {file}.")
        if file is not None:
            sources["PONDER_API_KEYS_FILE"] = as_text(file, errors="replace")
        calls: dict[bytes, Call] = {}
        for place, entry in _entries(sources):
            key, call = _parse(entry, place)
            if calls.setdefault(digest_of(key), call) != call:
                raise InvalidInput(f"{place} repeats an earlier key. Give each its own.")
        return calls


def presents(authorization: str | None, token: str) -> bool:
    return hmac.compare_digest(bearer_token(authorization).encode(errors="replace"), token.encode())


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


class _Unreadable(str):
    """Why a file could not be read."""


def _read(path: Path) -> bytes | _Unreadable:
    try:
        return path.read_bytes()
    except OSError as error:
        return _Unreadable(error.strerror)


def _entries(sources: dict[str, str]) -> Iterator[tuple[str, str]]:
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
    if not 2 <= len(fields) <= 5 or not fits_a_header(fields[0]):
        raise InvalidInput(
            f"{place} should be KEY:ORG[:USER[:ROLE[:GROUP+GROUP]]], with an ASCII key."
        )
    if "\ufffd" in entry:  # Two people's names could come out as one.
        raise InvalidInput(f"{place} has a letter in an unknown encoding. Save the file as UTF-8.")
    key, organisation, user, role, groups = [*fields, "", "", ""][:5]
    try:
        checked_name(organisation, "organisation")
    except InvalidInput:
        raise InvalidInput(
            f"{place} has an invalid organisation. Use 1-64 letters, digits, '_' or '-'."
        ) from None
    if role and role not in ROLES:
        raise InvalidInput(f"{place} has an unknown role. Use read, write or admin.")
    named = {group.strip() for group in groups.split("+")} - {""}
    return key, Call(organisation, user, role or DEFAULT_ROLE, groups=tuple(sorted(named)))


def digest_of(key: str) -> bytes:
    return hashlib.sha256(key.encode(errors="replace")).digest()
