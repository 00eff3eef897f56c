"""Takes secrets out of log lines. Ponder logs none itself, but a library's error may hold one."""

import re
from urllib.parse import unquote

from pydantic import SecretStr

from ponder.settings import Settings

MASK = "***"
# A shorter one would also match ordinary words, and give itself away by where they went missing.
_SHORTEST = 8
_URL_USER = re.compile(r"(?<=://)[^\s/]+(?=@)")
_SHAPES = (
    _URL_USER.pattern,
    r"(?<=[Bb]earer )[\w.~+/=-]{8,}",
    r"eyJ[\w-]+\.[\w-]+\.[\w-]*",  # a JWT
    r"(?:(?<=token=)|(?<=key=)|(?<=password=))[^\s&'\"]+",
)


class Redactor:
    def __init__(self, settings: Settings) -> None:
        known = sorted((s for s in _secrets(settings) if len(s) >= _SHORTEST), key=len)
        self._pattern = re.compile("|".join([*map(re.escape, reversed(known)), *_SHAPES]))

    def __call__(self, text: str) -> str:
        return self._pattern.sub(MASK, text)


def _secrets(settings: Settings) -> set[str]:
    found = set()
    for name, value in settings:
        text = value.get_secret_value() if isinstance(value, SecretStr) else str(value)
        if "://" in text:
            passwords = {user.rpartition(":")[2] for user in _URL_USER.findall(text)}
            found |= passwords | set(map(unquote, passwords))
        elif name == "ponder_api_keys" and value:
            found |= {entry.partition(":")[0].strip() for entry in re.split("[,\n]", text)}
        elif isinstance(value, SecretStr):
            found.add(text)
    return found
