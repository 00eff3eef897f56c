"""Clients of the HTTP API.

`Client` is the transport: it takes and returns the protos. `AsyncPonder` puts keywords, paths and
texts on top of it, and `Ponder` makes those block.
"""

from ponder.client.transport import Client, connect

__all__ = ["Client", "connect"]
