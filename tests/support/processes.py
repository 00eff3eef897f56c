"""Running the `ponder` command, and keeping the developer's own settings away from it."""

import os
import random
import re
import socket
import subprocess
import sys
import uuid
from contextlib import suppress
from pathlib import Path

from ponder.settings import Settings
from tests.support.http import client
from tests.support.waiting import PATIENCE_SECONDS, wait_until

PONDER = [sys.executable, "-m", "ponder_cli"]
# So that a busy machine changes no answer, and recordings are soon heard. Every Ponder in a test
# has them, unless told otherwise.
UNHURRIED = {
    "AGENTIC_TIMEOUT_MS": "120000",
    "ANSWER_TIMEOUT_MS": "120000",
    "PONDER_TRANSCRIBER": "local:openai/whisper-tiny",
}

# Below those that the system hands out by itself, and apart from the other workers'.
_WORKER = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
_OWN_PORTS = range(12_000 + _WORKER, 32_000, int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", 1)))
_ports = iter(random.sample(_OWN_PORTS, len(_OWN_PORTS)))


def is_setting(name):
    shared_by_all_tests = name in ("PONDER_MODEL_CACHE", *UNHURRIED)
    return not shared_by_all_tests and (
        name.lower() in Settings.model_fields or name.startswith("OTEL_")
    )


def environment(data, **settings):
    inherited = {name: value for name, value in os.environ.items() if not is_setting(name)}
    inherited.pop("PYTHONDONTWRITEBYTECODE", None)  # or every process compiles every import anew
    chosen = {name: str(value) for name, value in settings.items()}
    return {**inherited, "PONDER_DATA": str(data), **chosen}


def free_port():
    """One that stays free until it is used, and between a server's restarts."""
    for port in _ports:
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise AssertionError("No port is free.")


def run_ponder(data, *arguments, **settings):
    """Run a command to its end, from the folder above `data`. Keywords are its settings."""
    return subprocess.run(
        [*PONDER, *map(str, arguments)],
        env=environment(data, **settings),
        cwd=data.parent,
        capture_output=True,
        text=True,
        timeout=PATIENCE_SECONDS,
    )


def memory_bytes(process, measure="VmRSS"):
    """Resident now or, with VmHWM, at its peak. Only Linux tells."""
    status = Path(f"/proc/{process.pid}/status").read_text()
    return 1024 * int(re.search(rf"{measure}:\s+(\d+)", status)[1])


def cpu_seconds(pid):
    """What it and its children, alive or ended, have spent. Only Linux tells."""
    folder = Path(f"/proc/{pid}")
    ticks = (folder / "stat").read_text().rpartition(")")[2].split()[11:15]
    seconds = sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")
    for child in (folder / f"task/{pid}/children").read_text().split():
        with suppress(OSError):  # It has just ended.
            seconds += cpu_seconds(child)
    return seconds


class Process:
    """A program in the background, whose output goes to a file. Leaving the block ends it."""

    def __init__(self, command, folder, env=None):
        self._log = folder / f"{uuid.uuid4().hex}.log"
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                list(map(str, command)),
                env=env,
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()

    @property
    def output(self):
        return self._log.read_text()

    def wait_for_output(self, pattern):
        def printed():
            ended = self.process.poll() is not None
            found = re.search(pattern, self.output)
            assert found or not ended, f"It ended without printing {pattern!r}:\n{self.output}"
            return found

        return wait_until(printed, pattern)

    def wait(self):
        return self.process.wait(PATIENCE_SECONDS)

    def stop(self):
        """Send SIGTERM, wait for the drain, and return the exit status."""
        self.process.terminate()
        return self.wait()

    def kill(self):
        self.process.kill()
        self.wait()


class Server(Process):
    """`ponder serve [SERVICE]`. Keywords are its settings. Call `ready()` before using it."""

    def __init__(self, data, service=None, **settings):
        self.data = data
        arguments = [service] if service else ["--port", 0]
        super().__init__([*PONDER, "serve", *arguments], data.parent, environment(data, **settings))

    def ready(self):
        self.wait_for_output(r"is ready at \S+\n")
        return self

    @property
    def url(self):
        return self.wait_for_output(r"is ready at (http\S+)\n")[1]

    def http(self, key=None):
        return client(self.url, key)

    def address_of(self, service):
        """The gRPC address of one service of an all-in-one server."""
        return self.wait_for_output(rf"{service} +gRPC (\S+)\n")[1]
