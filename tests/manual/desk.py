"""Where the manual's examples run: a folder like a reader's clone, with ports of its own."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from tests.manual.pages import ROOT
from tests.support.nats import find_nats_server
from tests.support.processes import environment, free_port
from tests.support.programs import from_conda_forge, from_debian, on_path
from tests.support.waiting import wait_until

BIN = Path(sys.executable).parent

_PORTS = ("8080", "7001", "7002", "7003", "7004", "4222")
_NEXT_STEP = "--- next step ---"


def _curl():
    if found := on_path("curl"):
        return [found]
    root = from_debian("curl")
    libraries = os.pathsep.join(map(str, root.glob("usr/lib/*-linux-*")))
    return ["env", f"LD_LIBRARY_PATH={libraries}", root / "usr/bin/curl"]


# Each gives the command that runs it. It is fetched only for a block that calls it.
_TOOLS = {
    "curl": _curl,
    "grpcurl": lambda: [from_conda_forge("grpcurl", "grpcurl") / "grpcurl"],
    "nats-server": lambda: [find_nats_server()],
}


class Desk:
    def __init__(self, folder):
        self.folder = folder
        self.data = folder / "data"
        self.stand_ins = {port: str(free_port()) for port in _PORTS}
        shutil.copytree(ROOT / "examples", folder / "examples")
        for name in ("Makefile", "pyproject.toml", "constraints.txt"):
            shutil.copy(ROOT / name, folder)
        # `make run` finds Ponder installed. tests/test_packaging.py covers installing it.
        (folder / ".venv").mkdir()
        (folder / ".venv/bin").symlink_to(BIN)
        (folder / ".venv/.installed").touch()
        (folder / ".curlrc").write_text("fail\nsilent\nshow-error\n")

    def localised(self, text):
        pattern = rf"\b({'|'.join(self.stand_ins)})\b"
        return re.sub(pattern, lambda found: self.stand_ins[found[0]], text)

    def run(self, block):
        """Fails unless the block succeeds, and prints what it is shown to."""
        script = self.localised(f"echo {_NEXT_STEP}\n".join(step for step, _ in block.steps))
        runner = ["bash", "-eo", "pipefail"]
        if block.language == "python":  # The client's default would be the developer's own server.
            runner = ["env", self.localised("PONDER_URL=http://127.0.0.1:8080"), sys.executable]
        status, output = self._execute([*runner, "-c", script], block.marks.get("until"))
        report = f"{block.place}\n{script}\nIt printed:\n{output}"
        assert status == 0, f"Exit status {status} at {report}"
        for (_, shown), printed in zip(block.steps, output.split(_NEXT_STEP), strict=True):
            remaining = map(str.strip, printed.splitlines())
            for line in map(self.localised, shown):
                pattern = ".*".join(map(re.escape, line.strip().split("...")))
                found = pattern in ("", ".*") or any(
                    re.fullmatch(pattern, each) for each in remaining
                )
                assert found, f"{line!r} was not printed, in its order, at {report}"

    def _execute(self, command, until):
        log = self.folder / ".output"
        with log.open("w") as output:
            process = subprocess.Popen(
                command,
                cwd=self.folder,
                env=self._environment(command[-1]),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )

        def reached():
            return until and until in log.read_text()

        try:
            wait_until(lambda: process.poll() is not None or reached(), command[-1])
            status = process.poll()
            if until:
                status = 0 if status is None else f"{status}, though it should go on,"
            return status, log.read_text()
        finally:
            with suppress(ProcessLookupError):  # with whatever it left in the background
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def _environment(self, script):
        tools = self.folder / ".tools"
        tools.mkdir(exist_ok=True)
        for name in _TOOLS.keys() & script.split():
            command = shlex.join(map(str, _TOOLS[name]()))
            (tools / name).write_text(f'#!/bin/sh\nexec {command} "$@"\n')
            (tools / name).chmod(0o755)
        variables = environment(
            self.data,
            PATH=os.pathsep.join(map(str, [BIN, tools, os.environ["PATH"]])),
            PORT=self.stand_ins["8080"],
            CURL_HOME=self.folder,
            TMPDIR=self.folder,
            no_proxy="*",
        )
        # Those of `make test`, which `make run` would take for its own.
        return {name: value for name, value in variables.items() if not name.startswith("MAKE")}
