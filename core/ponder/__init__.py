"""Ponder's Python client. Below it lie the contracts and mechanisms that the services share.

>>> from ponder import Ponder
>>> ponder = Ponder()
>>> ponder.ingest("notes")
>>> ponder.ask("Who designed the bridge?").answer.text
"""

from importlib import import_module
from typing import TYPE_CHECKING

from ponder.errors import PonderError

if TYPE_CHECKING:
    from ponder.client.asynchronous import AsyncPonder, IngestFailed
    from ponder.client.blocking import Ponder
    from ponder.client.keywords import AskOptions, SearchOptions, Text
    from ponder.client.results import describe, kind_of, word_of
    from ponder.codec import to_json
else:
    # Every part of Ponder imports this package, and few of them need the client.
    _HOMES = {
        "client.asynchronous": ("AsyncPonder", "IngestFailed"),
        "client.blocking": ("Ponder",),
        "client.keywords": ("AskOptions", "SearchOptions", "Text"),
        "client.results": ("describe", "kind_of", "word_of"),
        "codec": ("to_json",),
    }

    def __getattr__(name: str) -> object:
        for module, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"ponder.{module}"), name)
        raise AttributeError(f"module 'ponder' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


__all__ = [
    "AskOptions",
    "AsyncPonder",
    "IngestFailed",
    "Ponder",
    "PonderError",
    "SearchOptions",
    "Text",
    "describe",
    "kind_of",
    "to_json",
    "word_of",
]
