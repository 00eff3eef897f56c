"""The services apart, two of them replicated, with a real NATS and PostgreSQL between them."""

import signal
from contextlib import ExitStack, contextmanager

from tests.support.http import client
from tests.support.nats import NatsServer
from tests.support.otlp import TraceReceiver
from tests.support.processes import Server, free_port
from tests.support.waiting import wait_until

SERVICES = ("gateway", "orchestration", "decomposition", "retrieval", "evaluation")
WORKERS = ("orchestration", "orchestration-2")
PROCESSES = (*SERVICES, "gateway-2", "orchestration-2")
RUNS_PER_ORGANISATION = 3


class Cluster(ExitStack):
    """Each process has a data folder of its own, as it would on a machine of its own."""

    def __init__(self, folder, nats_binary, database_url):
        super().__init__()
        self._folder, self._nats_binary, self._database_url = folder, nats_binary, database_url
        self.addresses = {name: f"127.0.0.1:{free_port()}" for name in PROCESSES}
        self.servers = {}
        self.nats = None

    def start_all(self):
        self.traces = self.enter_context(TraceReceiver())
        self.start_nats()
        for name in PROCESSES:
            self.start(name)
        for server in self.servers.values():
            server.ready()

    def start_nats(self):
        port = self.nats and self.nats.port
        self.nats = self.enter_context(NatsServer(self._nats_binary, self._folder, port=port))

    def start(self, name, **chosen):
        service = name.partition("-")[0]
        addresses = {peer: self.addresses[peer] for peer in SERVICES}
        addresses["orchestration"] = ",".join(self.addresses[worker] for worker in WORKERS)
        addresses[service] = self.addresses[name]
        settings = {
            **{f"PONDER_{peer.upper()}_ADDR": at for peer, at in addresses.items()},
            **self.traces.settings("grpc" if name == "evaluation" else "http/protobuf"),
            "PONDER_NATS_URL": self.nats.url,
            "PONDER_DATABASE_URL": self._database_url,
            "PONDER_SERVICE_TOKEN": "the-clusters-token",
            "PONDER_LOG_LEVEL": "info",
            "PONDER_RUN_LEASE_MS": 3000,
            "PONDER_DRAIN_TIMEOUT_MS": 200,
            "PONDER_MAX_RUNS_PER_ORGANISATION": RUNS_PER_ORGANISATION,
            **chosen,
        }
        self.servers[name] = self.enter_context(Server(self._folder / name, service, **settings))
        return self.servers[name]

    def http(self, gateway):
        return self.enter_context(client(f"http://{self.addresses[gateway]}"))

    def worker_of(self, run_id):
        """Waits until one has begun the run."""

        def begun():
            return [name for name in WORKERS if f"Run {run_id} began" in self.servers[name].output]

        return wait_until(begun, "a worker to begin the run")[0]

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
