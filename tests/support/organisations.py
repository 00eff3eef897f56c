"""Organisations on the shared server. Each test takes its own, so tests never meet."""

from contextlib import contextmanager
from dataclasses import dataclass
from itertools import product

import grpc

from tests.support.http import client
from tests.support.processes import Server, free_port

NAMES = [f"org{number}" for number in range(1000)]
USERS = {"ada": "write", "bo": "write", "reader": "read", "admin": "admin"}
# In these, a member also has a key for each set of groups, as in `key("ada+blue+red")`.
TEAMS = [f"team{number}" for number in range(50)]
MEMBERS, GROUPS = ("ada", "bo", "reader"), ("blue", "red")


def key_file_text():
    entries = [
        f"{name}-{user}-key:{name}:{user}:{role}"
        for name in (*NAMES, *TEAMS)
        for user, role in USERS.items()
    ]
    for name, user, groups in product(TEAMS, MEMBERS, (*GROUPS, "+".join(GROUPS))):
        entries.append(f"{name}-{user}+{groups}-key:{name}:{user}:{USERS[user]}:{groups}")
    return "\n".join(entries)


@contextmanager
def shared_server(folder, **settings):
    (folder / "keys").write_text(key_file_text())
    settings["PONDER_SOURCE_FOLDERS"] = folder / "sources" / "{organisation}"
    settings["PONDER_SOURCE_HOSTS"] = source_host = f"127.0.0.1:{free_port()}"
    with Server(folder / "data", PONDER_API_KEYS_FILE=folder / "keys", **settings) as server:
        server.source_host = source_host  # The one at which a test may serve a source.
        yield server.ready()
        assert server.stop() == 0, server.output
        assert "Traceback" not in server.output, server.output


@dataclass(frozen=True)
class Organisation:
    server: Server
    name: str

    @property
    def folder_for_sources(self):
        return self.server.data.parent / "sources" / self.name

    def key(self, user="ada"):
        return f"{self.name}-{user}-key"

    def http(self, user="ada"):
        """A synchronous HTTP client of the gateway, with the user's key."""
        return client(self.server.url, self.key(user))

    def metadata(self, user="ada"):
        return [("authorization", f"Bearer {self.key(user)}")]

    def channel(self, service):
        """A synchronous gRPC channel. Pass `metadata()` with each call."""
        return grpc.insecure_channel(self.server.address_of(service))

    def command_settings(self, user="ada"):
        """Settings that point the `ponder` command at this organisation."""
        return {"PONDER_URL": self.server.url, "PONDER_API_KEY": self.key(user)}

    def ingest(self, documents, collection="default"):
        with self.http() as http:
            reply = http.post(
                "/api/documents", json={"collection": collection, "documents": documents}
            )
        assert reply.status_code == 200, reply.text
        return reply.json()
