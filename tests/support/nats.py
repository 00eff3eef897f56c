"""A real nats-server."""

import asyncio
import base64
import json
import os
from contextlib import ExitStack, suppress

import nats
import nkeys

from tests.support.processes import Process, free_port
from tests.support.programs import from_debian, on_path
from tests.support.waiting import PATIENCE_SECONDS


def find_nats_server():
    return on_path("nats-server") or next(from_debian("nats-server").glob("usr/*bin/nats-server"))


class NatsServer(Process):
    def __init__(self, binary, folder, *options, port=None, jetstream=True):
        self.port = port or free_port()
        self.url = f"nats://127.0.0.1:{self.port}"
        storage = ["-js", "-sd", folder / "jetstream"] if jetstream else []
        super().__init__([binary, "-a", "127.0.0.1", "-p", self.port, *storage, *options], folder)
        self.wait_for_output("Server is ready")


class NatsCluster(ExitStack):
    """Three `nodes`, by name. They have yet to choose a leader when this returns."""

    def __init__(self, binary, folder):
        super().__init__()
        self._binary, self._folder, self.nodes = binary, folder, {}
        self._routes = {name: f"nats://127.0.0.1:{free_port()}" for name in ("n1", "n2", "n3")}
        for name in self._routes:
            (folder / name).mkdir()
            self.start(name)
        self.url = ",".join(node.url for node in self.nodes.values())

    def start(self, name):
        """Also after it has stopped, on the same ports and data."""
        routes, port = self._routes, self.nodes[name].port if name in self.nodes else None
        place = ["-n", name, "--cluster", routes[name], "--routes", ",".join(routes.values())]
        node = NatsServer(self._binary, self._folder / name, "--cluster_name=c", *place, port=port)
        self.nodes[name] = self.enter_context(node)

    async def ask(self, question):
        """Puts a question to JetStream through a node that is up, until the cluster can answer."""
        up = [node.url for node in self.nodes.values() if node.process.poll() is None]
        async with asyncio.timeout(PATIENCE_SECONDS), await nats.connect(up) as client:
            while True:
                with suppress(nats.errors.Error):
                    return await question(client.jetstream(timeout=1))
                await asyncio.sleep(0.1)


def issue_creds(folder):
    """A new operator, as `nsc` would make: its server's configuration, and a user's creds file."""
    operator, system, account, user = (
        _Identity(getattr(nkeys, f"PREFIX_BYTE_{kind}"))
        for kind in ("OPERATOR", "ACCOUNT", "ACCOUNT", "USER")
    )
    unlimited = dict.fromkeys(("subs", "data", "payload"), -1)
    limits = {**unlimited, "conn": -1}
    storage = dict.fromkeys(("disk_storage", "streams", "consumer"), -1)
    accounts = {
        system.key: operator.vouch(system, type="account", limits=limits),
        account.key: operator.vouch(account, type="account", limits=limits | storage),
    }
    folder.mkdir()
    (folder / "server.conf").write_text(
        f"operator: {operator.vouch(operator, type='operator')}\nsystem_account: {system.key}\n"
        f"resolver: MEMORY\nresolver_preload: {json.dumps(accounts)}\n"
    )
    parts = {"NATS USER JWT": account.vouch(user, type="user", **unlimited)}
    parts["USER NKEY SEED"] = user.seed.decode()
    (folder / "user.creds").write_text(
        "".join(
            f"-----BEGIN {n}-----\n{text}\n------END {n}------\n\n" for n, text in parts.items()
        )
    )
    return folder / "server.conf", folder / "user.creds"


class _Identity:
    def __init__(self, prefix):
        self.seed = nkeys.encode_seed(os.urandom(32), prefix)
        self._pair = nkeys.from_seed(self.seed)
        self.key = self._pair.public_key.decode()

    def vouch(self, subject, **claims):
        def encoded(data):
            return base64.urlsafe_b64encode(data).rstrip(b"=")

        header = {"typ": "JWT", "alg": "ed25519-nkey"}
        body = {"iss": self.key, "sub": subject.key, "nats": {"version": 2, **claims}}
        signed = b".".join(encoded(json.dumps(part).encode()) for part in (header, body))
        return (signed + b"." + encoded(self._pair.sign(signed))).decode()
