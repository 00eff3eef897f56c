"""A DNS server on loopback, which knows what a test tells it."""

import asyncio
import socket
import struct
from contextlib import asynccontextmanager, closing

_HEADER_BYTES, _IPV4 = 12, b"\0\1\0\1"
_FOUND, _NO_SUCH_NAME = 0x8580, 0x8583


class _Names(asyncio.DatagramProtocol):
    """Every name has these `addresses`. With none there is no such name, which is what a cluster
    says of a headless Service that has no ready pod."""

    addresses = ()

    def connection_made(self, transport):
        self._transport = transport
        self.address = "{}:{}".format(*transport.get_extra_info("sockname"))

    def datagram_received(self, query, asker):
        question = query[_HEADER_BYTES : query.index(0, _HEADER_BYTES) + 1 + len(_IPV4)]
        found = self.addresses if question.endswith(_IPV4) else ()
        flags = _FOUND if self.addresses else _NO_SUCH_NAME
        header = query[:2] + struct.pack("!5H", flags, 1, len(found), 0, 0)
        record = b"\xc0\x0c" + _IPV4 + struct.pack("!IH", 0, 4)  # the name that was asked for
        answers = b"".join(record + socket.inet_aton(address) for address in found)
        self._transport.sendto(header + question + answers, asker)


@asynccontextmanager
async def dns_server():
    loop = asyncio.get_running_loop()
    transport, names = await loop.create_datagram_endpoint(_Names, local_addr=("127.0.0.1", 0))
    with closing(transport):
        yield names
