"""Which server the client calls, and with what key."""

import os
import re

import httpx2
from dotenv import dotenv_values

from ponder.errors import InvalidInput

DEFAULT_URL = "http://127.0.0.1:8080"


def checked_url(given: str | None) -> str:
    url = given or _setting("PONDER_URL") or DEFAULT_URL
    try:
        parts = httpx2.URL(url)
        if parts.scheme in ("http", "https") and parts.host and (parts.port or 0) < 2**16:
            return url
    except httpx2.InvalidURL:
        pass
    name = "url" if given else "PONDER_URL"
    raise InvalidInput(f"{name} should be a URL such as {DEFAULT_URL}.", field=name)


def checked_key(given: str | None) -> str | None:
    """An empty key asks for none to be sent, whatever the environment holds."""
    key = _setting("PONDER_API_KEY") if given is None else given
    if key and not re.fullmatch("[!-~]+", key):
        name = "api_key" if given else "PONDER_API_KEY"
        raise InvalidInput(f"{name} should be printable ASCII, without spaces.", field=name)
    return key


def _setting(name: str) -> str | None:
    """Not through Settings, which would refuse the host program's own DATABASE_URL."""
    try:
        return os.environ.get(name) or dotenv_values(".env", encoding="utf-8-sig").get(name)
    except (OSError, UnicodeError):
        raise InvalidInput("Cannot read .env. Make it a readable UTF-8 text file.") from None
