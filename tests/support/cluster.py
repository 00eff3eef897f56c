"""The five processes apart, with a real nats-server between them."""

import signal
from contextlib import ExitStack, contextmanager

from tests.support.nats import NatsServer
from tests.support.otlp import TraceReceiver
from tests.support.processes import Server, free_port

SERVICES = ("gateway", "orchestration", "decomposition", "retrieval", "evaluation")


class Cluster(ExitStack):
    """Each process has a data folder of its own, as it would on a machine of its own."""

    def __init__(self, folder, nats_binary):
        super().__init__()
        self._folder, self._nats_binary = folder, nats_binary
        self.addresses = {name: f"127.0.0.1:{free_port()}" for name in SERVICES}
        self.servers = {}
        self.nats = None

    def start_all(self):
        self.traces = self.enter_context(TraceReceiver())
        self.start_nats()
        for name in SERVICES:
            self.start(name)
        for server in self.servers.values():
            server.ready()

    def start_nats(self):
        port = self.nats and self.nats.port
        self.nats = self.enter_context(NatsServer(self._nats_binary, self._folder, port=port))

    def start(self, name):
        settings = {
            **{f"PONDER_{peer.upper()}_ADDR": at for peer, at in self.addresses.items()},
            **self.traces.settings("grpc" if name == "evaluation" else "http/protobuf"),
            "NATS_URL": self.nats.url,
            "PONDER_SERVICE_TOKEN": "the-clusters-token",
            "PONDER_LOG_LEVEL": "info",
            "AGENTIC_TIMEOUT_MS": 120_000,
            "ANSWER_TIMEOUT_MS": 120_000,
        }
        self.servers[name] = self.enter_context(Server(self._folder / name, name, **settings))
        return self.servers[name]

    @contextmanager
    def frozen(self, name):
        """Holds every run at its first call to this service, so that "mid-run" is no race."""
        self.servers[name].process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.thaw(name)

    def thaw(self, name):
        self.servers[name].process.send_signal(signal.SIGCONT)
