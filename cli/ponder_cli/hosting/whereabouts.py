"""Tells a person which library a command is about to use."""

import os
import re
import sys

from ponder.settings import Settings

# Those of other programs, which someone who meant them for Ponder would miss.
_LOOKALIKES = ("DATABASE_URL", "WEAVIATE_URL", "NATS_URL")


def library_of(settings: Settings) -> str:
    """Where a process with these settings keeps it."""
    if settings.ponder_database_url is None:
        return str(settings.ponder_data)
    database = f"PostgreSQL at {place_of(settings.ponder_database_url.get_secret_value())}"
    if settings.ponder_weaviate_url:
        return f"{database}, indexed in Weaviate at {place_of(settings.ponder_weaviate_url)}"
    return f"{database}, indexed in {settings.ponder_data}"


def place_of(url: str) -> str:
    """Without its password or options, even where the password is not percent-encoded."""
    return re.split("[?&]password=", url)[0].partition("://")[2].rpartition("@")[2].split("?")[0]


def say_library(place: str) -> None:
    """On stderr, which leaves stdout to the command's result."""
    print(f"Library: {place}", file=sys.stderr, flush=True)


def say_what_is_ignored(settings: Settings) -> None:
    for name in _LOOKALIKES:
        if os.environ.get(name) and getattr(settings, f"ponder_{name.lower()}") is None:
            print(
                f"{name} is not Ponder's, and is ignored. Its own is PONDER_{name}.",
                file=sys.stderr,
            )
