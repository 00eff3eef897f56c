"""A real nats-server."""

import base64
import json
import os

import nkeys

from tests.support.processes import Process, free_port
from tests.support.programs import from_debian, on_path


def find_nats_server():
    return on_path("nats-server") or next(from_debian("nats-server").glob("usr/*bin/nats-server"))


class NatsServer(Process):
    def __init__(self, binary, folder, *options, port=None, jetstream=True):
        self.port = port or free_port()
        self.url = f"nats://127.0.0.1:{self.port}"
        storage = ["-js", "-sd", folder / "jetstream"] if jetstream else []
        super().__init__([binary, "-a", "127.0.0.1", "-p", self.port, *storage, *options], folder)
        self.wait_for_output("Server is ready")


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
