"""Running the `ponder` command, and keeping the developer's own settings away from it."""

import os
import re
import socket
import subprocess
import sys
import time
import uuid

from ponder.settings import Settings

PONDER = [sys.executable, "-m", "ponder_cli"]
# Only a hang should reach this. A first start may have to download the models.
PATIENCE_SECONDS = 600

_handed_out = set()


def is_setting(name):
    shared_by_all_tests = name == "PONDER_MODEL_CACHE"
    return not shared_by_all_tests and (
        name.lower() in Settings.model_fields or name.startswith("OTEL_")
    )


def environment(data, **settings):
    inherited = {name: value for name, value in os.environ.items() if not is_setting(name)}
    inherited.pop("PYTHONDONTWRITEBYTECODE", None)  # or every process compiles every import anew
    chosen = {name: str(value) for name, value in settings.items()}
    return {**inherited, "PONDER_DATA": str(data), **chosen}


def free_port():
    while True:
        with socket.create_server(("127.0.0.1", 0)) as listener:
            port = listener.getsockname()[1]
        if port not in _handed_out:
            _handed_out.add(port)
            return port


def wait_until(condition, what):
    """Poll until `condition()` is true, and return its value."""
    give_up = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < give_up, f"Gave up waiting for {what}"
        time.sleep(0.02)
    return value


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

    def address_of(self, service):
        """The gRPC address of one service of an all-in-one server."""
        return self.wait_for_output(rf"{service} +gRPC (\S+)\n")[1]
