"""Which server the client calls, and with what key."""

import os
import re

import httpx2

from ponder.errors import InvalidInput
from ponder.settings_files import settings_in_files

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
    """Not through Settings, whose other faults are no concern of a client's."""
    return os.environ.get(name) or settings_in_files().get(name)
