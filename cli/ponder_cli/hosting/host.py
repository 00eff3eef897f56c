"""Some or all of Ponder's services, wired together in this process."""

import asyncio
import contextvars
import socket
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from importlib import import_module

import uvicorn
from starlette.types import ASGIApp

from ponder.addresses import Address
from ponder.auth.callers import Callers
from ponder.auth.keys import service_token
from ponder.bus import open_bus
from ponder.bus.doorbell import Doorbell
from ponder.models import Models
from ponder.rpc import SERVICES, Peers, RpcServer
from ponder.runtime import Runtime
from ponder.settings import GATEWAY, MONITORING, Settings, address_variable
from ponder_gateway.connections import dropping_stalled_readers
from ponder_gateway.monitoring import create_monitoring_app

# A command loads the last two only for a run.
NEEDED_BY_RUNS = ("retrieval", "decomposition", "evaluation")
# Longer than a proxy keeps an idle connection (ingress-nginx: 60 s), or it could send a request
# down one that is being closed, and answer 502.
KEEP_ALIVE_SECONDS = 620


class Host:
    """Opening one binds its ports; `load` then opens stores and models. Closing it drains."""

    runtime: Runtime

    def __init__(self, settings: Settings, exits: AsyncExitStack) -> None:
        self.addresses: dict[str, Address] = {}
        self._settings = settings
        self._grace_seconds = settings.ponder_drain_timeout_ms / 1000
        self._exits = exits
        self._servers: dict[str, RpcServer] = {}
        self._service_exits: dict[str, AsyncExitStack] = {}
        self._loading: dict[str, asyncio.Task[None]] = {}

    @classmethod
    @asynccontextmanager
    async def open(
        cls, settings: Settings, plan: Mapping[str, Address], *, lasts: bool = True
    ) -> AsyncIterator["Host"]:
        """Host each service in `plan` at its address. The others are where the settings say."""
        async with AsyncExitStack() as exits:
            host = cls(settings, exits)
            await host._start(plan, lasts)
            yield host

    async def load(self, *services: str) -> None:
        """Open those of these services that are hosted here, once. Their calls wait for it."""
        for name in services:
            if name not in self._servers:
                continue
            if name not in self._loading:
                # Whoever asks first must not lend it their deadline, or take it down with them.
                self._loading[name] = asyncio.create_task(
                    self._open_service(name), context=contextvars.Context()
                )
            await asyncio.shield(self._loading[name])

    async def _start(self, plan: Mapping[str, Address], lasts: bool) -> None:
        settings, exits = self._settings, self._exits
        callers, token = Callers(settings), service_token(settings)
        await exits.enter_async_context(callers.keys.following_the_file())
        if MONITORING in plan:
            await self._start_monitoring(plan[MONITORING], [n for n in SERVICES if n in plan])
        if GATEWAY in plan:
            listener = exits.enter_context(plan[GATEWAY].listen(chosen_by="--port or --host"))
            self.addresses[GATEWAY] = plan[GATEWAY]._replace(port=listener.getsockname()[1])
        bus = await exits.enter_async_context(open_bus(settings))
        callers.share_rates(bus.rates)
        models = Models(settings)
        exits.push_async_callback(models.aclose)
        peer_exit = await exits.enter_async_context(AsyncExitStack())

        # Exits run backwards: the gateway drains first, then orchestration, then those it calls.
        for name in reversed(SERVICES):
            if name in plan:
                server = RpcServer(
                    name, plan[name], settings, callers=callers, service_token=token, bus=bus
                )
                await server.start()
                self._servers[name], self.addresses[name] = server, server.address
                self._service_exits[name] = await exits.enter_async_context(AsyncExitStack())
                exits.push_async_callback(self._stop_service, name)

        peers = Peers(self.addresses, token, settings)
        peer_exit.push_async_callback(peers.close)
        self.runtime = Runtime(
            settings, peers, bus, models, callers, lambda: self.load(*NEEDED_BY_RUNS), lasts
        )
        if GATEWAY in plan:
            from ponder_gateway.app import create_app

            await exits.enter_async_context(self._serving_http(create_app(self.runtime), listener))

    async def _start_monitoring(self, address: Address, hosted: list[str]) -> None:
        def awaited() -> list[str]:
            serving = [name for name, server in self._servers.items() if server.is_serving]
            return [name for name in hosted if name not in serving]

        listener = self._exits.enter_context(address.listen(chosen_by=address_variable(MONITORING)))
        app = create_monitoring_app(self._settings, awaited, on_loopback=address.is_loopback)
        await self._exits.enter_async_context(self._serving_http(app, listener))

    async def _open_service(self, name: str) -> None:
        # Imported by name, so that a process pays only for the services that it opens.
        service = import_module(f"ponder_{name}.service").open_service(self.runtime)
        await self._servers[name].offer(
            await self._service_exits[name].enter_async_context(service)
        )

    async def _stop_service(self, name: str) -> None:
        if loading := self._loading.get(name):
            loading.cancel()
            await asyncio.gather(loading, return_exceptions=True)
        await self._servers[name].stop(self._grace_seconds)

    @asynccontextmanager
    async def _serving_http(self, app: ASGIApp, listener: socket.socket) -> AsyncIterator[None]:
        config = uvicorn.Config(
            app,
            http=dropping_stalled_readers(self._settings.ponder_send_timeout_ms / 1000),
            h11_max_incomplete_event_size=2**17,  # Headers: a JWT may list 32 KiB of groups.
            log_config=None,
            access_log=False,  # An events URL carries a token.
            server_header=False,
            ws="none",
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=max(1, round(self._grace_seconds)),
        )
        server = _HttpServer(config)
        serving = asyncio.create_task(server.serve([listener]))
        try:
            yield
        finally:
            server.stop()
            await serving


class _HttpServer(uvicorn.Server):
    def __init__(self, config: uvicorn.Config) -> None:
        super().__init__(config)
        self._stopping = Doorbell()

    def stop(self) -> None:
        self.should_exit = True
        self._stopping.ring()

    async def main_loop(self) -> None:
        """Once a second, for the Date header. Uvicorn's ten times is most of what idling costs."""
        while not await self.on_tick(0):
            await self._stopping.wait(1)

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Leave signals to the host, which drains its services in order."""
        yield
