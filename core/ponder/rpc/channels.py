"""A channel to a service, which spreads its calls over the replicas that are up."""

import json
from collections.abc import Sequence

import grpc

from ponder.addresses import Address
from ponder.rpc import tls, wire
from ponder.settings import Settings

_OPTIONS: list[tuple[str, object]] = [
    *wire.MESSAGE_LIMITS,
    *wire.QUICK_RECONNECTION,
    ("grpc.keepalive_time_ms", wire.KEEPALIVE_MS),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.enable_http_proxy", 0),
    ("grpc.use_local_subchannel_pool", 1),
    # A name with several addresses, as a headless Service has, is that many replicas.
    ("grpc.lb_policy_name", "round_robin"),
    ("grpc.dns_min_time_between_resolutions_ms", 1000),
]
_ONLY_THE_READY = ("grpc.service_config", json.dumps({"healthCheckConfig": {"serviceName": ""}}))


def open_channel(service: str, replicas: Sequence[Address], settings: Settings) -> grpc.aio.Channel:
    first, options = replicas[0], list(_OPTIONS)
    target, name = f"dns:///{first}", settings.ponder_grpc_tls_name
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
