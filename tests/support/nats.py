"""A real nats-server: the one on PATH, or else Debian's, unpacked without root."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support.processes import Process, free_port

CACHE = Path(__file__).parents[2] / ".cache"
UNPACKED = CACHE / "nats-server"


def find_nats_server():
    found = shutil.which("nats-server") or shutil.which("nats-server", path="/usr/sbin")
    if found:
        return Path(found)
    if not UNPACKED.exists():
        try:
            _unpack_from_apt()
        except (OSError, subprocess.SubprocessError) as error:
            said = (getattr(error, "stderr", None) or b"").decode().strip() or error
            give_up = pytest.fail if os.environ.get("CI") else pytest.skip
            give_up(
                f"nats-server is not on PATH, and apt could not supply it ({said}). Install it "
                "with `apt install nats-server`, `brew install nats-server` or from nats.io."
            )
    return UNPACKED


def _unpack_from_apt():
    CACHE.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        folder = Path(scratch)

        def run(*command):
            subprocess.run(command, cwd=folder, check=True, capture_output=True, timeout=600)

        try:
            run("apt-get", "download", "nats-server")
        except subprocess.CalledProcessError:
            # The system's package lists are empty or stale, and only root may refresh those.
            (folder / "lists/partial").mkdir(parents=True)
            private = [f"-oDir::State::Lists={folder}/lists", f"-oDir::Cache={folder}"]
            subprocess.run(["apt-get", *private, "update"], capture_output=True, timeout=600)
            run("apt-get", *private, "download", "nats-server")
        run("dpkg", "-x", next(folder.glob("*.deb")), "package")
        next(folder.glob("package/usr/*bin/nats-server")).replace(UNPACKED)


class NatsServer(Process):
    def __init__(self, binary, folder, *, port=None, jetstream=True):
        self.port = port or free_port()
        self.url = f"nats://127.0.0.1:{self.port}"
        storage = ["-js", "-sd", folder / "jetstream"] if jetstream else []
        super().__init__([binary, "-a", "127.0.0.1", "-p", self.port, *storage], folder)
        self.wait_for_output("Server is ready")
