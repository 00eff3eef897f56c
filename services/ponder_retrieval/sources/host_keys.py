"""The keys by which an ssh server is known."""

import re

from ponder.errors import InvalidInput
from ponder_retrieval.sources.addresses import Location

_KEY = re.compile(r"\b(ssh-(?:ed25519|rsa)|ecdsa-sha2-nistp\d+)[ \t]+(AAAA[A-Za-z0-9+/]+=*)")


def checked_keys(text: str) -> str:
    """From a `.pub` file, a known_hosts file or `ssh-keyscan`: each key alone on a line."""
    if not (keys := _KEY.findall(text)) and text.strip():
        raise InvalidInput(
            "The host key should be as `ssh-keyscan HOST` prints it: ssh-ed25519 AAAA…",
            field="hostKey",
        )
    return "\n".join(map(" ".join, keys[:10]))


def known_hosts(at: Location, keys: str) -> str:
    name = f"[{at.host}]:{at.port}" if at.port else at.host
    return "".join(f"{name} {key}\n" for key in keys.splitlines())
