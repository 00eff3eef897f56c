"""Whether one rate limit holds over the gateways and the replicas of a gRPC service together.

Each of them is sent more than the whole burst, all at once.
"""

import asyncio
import time
from itertools import chain

import grpc

from benchmarks.replicas.deployment import RATE_BURST, RATE_LIMIT, Deployment, Replica, http
from ponder.v1.orchestration_pb2 import ListRunsRequest
from ponder.v1.orchestration_pb2_grpc import OrchestrationServiceStub

CONNECTIONS = 2
REQUESTS = RATE_BURST // CONNECTIONS + 1  # on each connection


async def measure(deployment: Deployment) -> bool:
    began, key = time.monotonic(), next(deployment.spare_keys)
    senders = [_over_http(each, key) for each in deployment.alive("gateway") * CONNECTIONS]
    senders += [_over_grpc(each, key) for each in deployment.alive("orchestration") * CONNECTIONS]
    admitted = list(chain(*await asyncio.gather(*senders)))
    allowed = int(RATE_BURST + (time.monotonic() - began) * RATE_LIMIT / 60)
    print(
        f"rates: {sum(admitted)} of {len(admitted)} requests to {len(senders) // CONNECTIONS} "
        f"processes were admitted; the burst is {RATE_BURST}, and with its refill {allowed}"
    )
    return RATE_BURST <= sum(admitted) <= allowed


async def _over_http(gateway: Replica, key: str) -> list[bool]:
    async with http(f"http://{gateway.address}", key) as client:
        statuses = [(await client.get("/api/me")).status_code for _ in range(REQUESTS)]
    assert set(statuses) <= {200, 429}, statuses
    return [status == 200 for status in statuses]


async def _over_grpc(replica: Replica, key: str) -> list[bool]:
    sent = [("authorization", f"Bearer {key}")]
    async with grpc.aio.insecure_channel(str(replica.address)) as channel:
        call = OrchestrationServiceStub(channel).ListRuns
        codes = [await call(ListRunsRequest(), metadata=sent).code() for _ in range(REQUESTS)]
    assert set(codes) <= {grpc.StatusCode.OK, grpc.StatusCode.RESOURCE_EXHAUSTED}, codes
    return [code is grpc.StatusCode.OK for code in codes]
