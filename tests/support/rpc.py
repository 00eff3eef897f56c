"""A real gRPC server in this process, with a test's own handlers."""

from contextlib import asynccontextmanager

from ponder.auth.callers import Callers
from ponder.bus.memory import MemoryBus
from ponder.rpc import RpcServer
from ponder.settings import Settings
from ponder_cli.hosting.plan import ANY_PORT

TOKEN = "service-token"


@asynccontextmanager
async def serving(service, servicer, address=ANY_PORT, **chosen):
    """Gives its address. Keywords are its settings."""
    settings = Settings(**chosen)
    access = {"callers": Callers(settings), "service_token": TOKEN}
    server = RpcServer(service, address, settings, **access, bus=MemoryBus())
    await server.start()
    await server.offer(servicer)
    try:
        yield server.address
    finally:
        await server.stop(0)
