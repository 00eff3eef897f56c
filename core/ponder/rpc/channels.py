"""A channel to a service, which spreads its calls over the replicas that are up."""

import json
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import partial

import grpc

from ponder.addresses import Address
from ponder.rpc import tls, wire
from ponder.settings import Settings

RESOLVER = "dns://"  # with no server named, so the system's
LOOK_UP_SECONDS = 1

_OPTIONS: list[tuple[str, object]] = [
    *wire.MESSAGE_LIMITS,
    *wire.QUICK_RECONNECTION,
    ("grpc.keepalive_time_ms", wire.KEEPALIVE_MS),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.enable_http_proxy", 0),
    ("grpc.use_local_subchannel_pool", 1),
    # A name with several addresses, as a headless Service has, is that many replicas.
    ("grpc.lb_policy_name", "round_robin"),
    ("grpc.dns_min_time_between_resolutions_ms", LOOK_UP_SECONDS * 1000),
]
_ONLY_THE_READY = ("grpc.service_config", json.dumps({"healthCheckConfig": {"serviceName": ""}}))


class Channels:
    """One channel at a time, which is replaced while none of a name's addresses answers.

    After a failed lookup gRPC waits ever longer, up to two minutes, and no option shortens that. A
    headless Service with no ready pod fails every lookup. A new channel looks at once.
    """

    def __init__(self, service: str, replicas: Sequence[Address], settings: Settings) -> None:
        self._open = partial(_open, service, replicas, settings)
        self._is_named = replicas[0].ip_version is None
        # An old one stays open for its calls, which a replica that is draining still answers.
        self._calls: dict[grpc.aio.Channel, int] = {}
        self._renew()

    @asynccontextmanager
    async def current(self) -> AsyncIterator[grpc.aio.Channel]:
        if self._is_stuck():
            self._renew()
        self._calls[channel := self._current] += 1
        try:
            yield channel
        finally:
            self._calls[channel] -= 1
            await self._close_unused()

    async def close(self) -> None:
        for channel in list(self._calls):
            await channel.close()

    async def _close_unused(self) -> None:
        for channel in list(self._calls):
            if channel is not self._current and self._calls.get(channel) == 0:
                del self._calls[channel]
                await channel.close()

    def _is_stuck(self) -> bool:
        return (
            self._is_named
            and time.monotonic() >= self._opened + LOOK_UP_SECONDS
            and self._current.get_state() is grpc.ChannelConnectivity.TRANSIENT_FAILURE
        )

    def _renew(self) -> None:
        self._current, self._opened = self._open(), time.monotonic()
        self._calls[self._current] = 0


def _open(service: str, replicas: Sequence[Address], settings: Settings) -> grpc.aio.Channel:
    first, options = replicas[0], list(_OPTIONS)
    target, name = f"{RESOLVER}/{first}", settings.ponder_grpc_tls_name
    if len(replicas) > 1:
        target, name = f"ipv{first.ip_version}:{','.join(map(str, replicas))}", name or first.host
        # DNS leaves out a replica that is loading its models. A list does not.
        if service != "orchestration":
            options.append(_ONLY_THE_READY)
    if not tls.is_on(settings):
        return grpc.aio.insecure_channel(target, options)
    if name:
        options.append(("grpc.ssl_target_name_override", name))
    return grpc.aio.secure_channel(target, tls.channel_credentials(settings), options)
