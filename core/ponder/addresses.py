"""Where a server listens."""

import errno
import ipaddress
import socket
from typing import NamedTuple, Self

from ponder.errors import FailedPrecondition

LOOPBACK = "127.0.0.1"


class Address(NamedTuple):
    host: str
    port: int  # 0 is any free port

    @classmethod
    def parse(cls, text: str) -> Self:
        host, _, port = text.rpartition(":")
        if not host or "/" in host or not port.isdecimal() or not 0 < int(port) < 65536:
            raise ValueError("it should be HOST:PORT, such as 127.0.0.1:50051")
        return cls(host.strip("[]"), int(port))

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def is_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"

    @property
    def ip_version(self) -> int | None:
        """None for a name."""
        try:
            return ipaddress.ip_address(self.host).version
        except ValueError:
            return None

    def from_this_machine(self) -> Self:
        """Where to connect to a server that listens here, which may be on every interface."""
        return self._replace(host={"0.0.0.0": LOOPBACK, "::": "::1"}.get(self.host, self.host))

    def listen(self, *, chosen_by: str) -> socket.socket:
        """A listening socket. `chosen_by` names the option that would pick another address."""
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        try:
            listener = socket.create_server(tuple(self), family=family)
        except (OSError, OverflowError, TypeError) as error:
            causes = {
                errno.EADDRINUSE: "the port is already in use",
                errno.EACCES: "this user may not open that port",
            }
            cause = causes.get(getattr(error, "errno", 0), "it is not an address of this machine")
            raise FailedPrecondition(
                f"Cannot listen on {self}: {cause}. Choose another with {chosen_by}."
            ) from error
        # asyncio leaves it off on this kind of socket, and a reply's body then waits 40 ms.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return listener
