"""A real nats-server."""

from tests.support.debian import on_path, unpacked
from tests.support.processes import Process, free_port


def find_nats_server():
    return on_path("nats-server") or next(unpacked("nats-server").glob("usr/*bin/nats-server"))


class NatsServer(Process):
    def __init__(self, binary, folder, *, port=None, jetstream=True):
        self.port = port or free_port()
        self.url = f"nats://127.0.0.1:{self.port}"
        storage = ["-js", "-sd", folder / "jetstream"] if jetstream else []
        super().__init__([binary, "-a", "127.0.0.1", "-p", self.port, *storage], folder)
        self.wait_for_output("Server is ready")
