"""A real OpenID provider on loopback, and gateways that are its clients."""

import asyncio
import json
import os
import shutil
import threading
from contextlib import AsyncExitStack, contextmanager
from pathlib import Path

from ponder.addresses import Address
from ponder.rpc import SERVICES
from ponder.settings import GATEWAY, Settings
from ponder_cli.hosting.host import Host
from tests.support.processes import Process
from tests.support.programs import from_npm

_HERE = Path(__file__).parent


@contextmanager
def openid_provider(folder, **setup):
    """`provider.js` says what the setup holds."""
    node, modules = from_npm(_HERE)
    (folder / "node_modules").symlink_to(modules)
    script = shutil.copy(_HERE / "provider.js", folder / "provider.mjs")
    with Process([node, script], folder, {**os.environ, "SETUP": json.dumps(setup)}) as provider:
        provider.wait_for_output("Listening")
        yield provider


@contextmanager
def gateways_of(server, settings_by_port):
    """More gateways to a server's services. They run in a thread, which costs no imports."""
    shared = {f"ponder_{name}_addr": server.address_of(name) for name in SERVICES}
    loop, hosts = asyncio.new_event_loop(), AsyncExitStack()
    threading.Thread(target=loop.run_forever, daemon=True).start()

    def run(work):
        asyncio.run_coroutine_threadsafe(work, loop).result()

    try:
        for port, own in settings_by_port.items():
            settings = Settings(ponder_data=server.data, **shared, **own)
            host = Host.open(settings, {GATEWAY: Address("127.0.0.1", port)})
            run(hosts.enter_async_context(host))
        yield
    finally:
        run(hosts.aclose())
        loop.call_soon_threadsafe(loop.stop)
