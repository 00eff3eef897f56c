"""A real PostgreSQL, whose databases each belong to an ordinary role."""

import os
import pwd
import shutil
import signal
import subprocess
import tempfile
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.support.processes import free_port
from tests.support.programs import from_debian
from tests.support.waiting import PATIENCE_SECONDS, wait_until

PASSWORD = "s3cret-of-the-database"
_BINARIES = "usr/lib/postgresql/*/bin/initdb"


class PostgresServer:
    """Leaving the block ends it and deletes its data."""

    def __init__(self):
        # PostgreSQL refuses to run as root, and no one else may enter pytest's folders.
        self._folder = Path(tempfile.mkdtemp(prefix="ponder-postgres-"))
        self._how = {"cwd": self._folder, "env": {"LC_ALL": "C", "PATH": os.defpath}}
        self._as_its_user = []
        if os.getuid() == 0:
            nobody = pwd.getpwnam("nobody")
            os.chown(self._folder, nobody.pw_uid, nobody.pw_gid)
            # Popen's own `user` forks this process, and gRPC's threads can then crash the child.
            ids = [f"--reuid={nobody.pw_uid}", f"--regid={nobody.pw_gid}", "--clear-groups"]
            self._as_its_user = ["setpriv", *ids]
        self._binaries = self._find_binaries()
        self.port = free_port()
        # A linguistic collation, as most servers have, shows up an order that depends on it.
        locale = ["-EUTF8", "--locale=C", "--locale-provider=icu", "--icu-locale=en"]
        access = ["-Upostgres", "--auth-local=trust", "--auth-host=password"]
        self._run("initdb", "--no-sync", *locale, *access, "data")
        self.start()
        self.sql(f"CREATE ROLE ponder LOGIN PASSWORD '{PASSWORD}'")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        shutil.rmtree(self._folder)

    def new_database(self):
        """The PONDER_DATABASE_URL of an empty database."""
        name = f"test_{uuid.uuid4().hex}"
        self.sql(f"CREATE DATABASE {name} OWNER ponder")
        return f"postgresql://ponder:{PASSWORD}@127.0.0.1:{self.port}/{name}"

    def drop_database(self, url):
        """Far quicker now than once its files have reached the disk."""
        self.sql(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    def sql(self, statement, url="/postgres"):
        """What a superuser is told, in the database of this URL."""
        return self._run("psql", "-XAtc", statement, *self._where(url)).strip()

    def dump(self, url, *options):
        return self._run("pg_dump", *options, *self._where(url))

    def start(self):
        """Also after `kill`, on the same port and data."""
        log = self._folder / "log"
        options = ["-h127.0.0.1", f"-p{self.port}", f"-k{self._folder}", "-F", "-N200"]
        with log.open("w") as output:
            self.process = subprocess.Popen(
                [*self._as_its_user, self._binaries / "postgres", "-Ddata", *options],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                **self._how,
            )

        def is_ready():
            assert self.process.poll() is None, log.read_text()
            return "ready to accept connections" in log.read_text()

        wait_until(is_ready, "PostgreSQL")

    def kill(self):
        """As a crash does: every connection breaks, and the next start replays the log."""
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait(PATIENCE_SECONDS)

    @contextmanager
    def down(self):
        self.kill()
        try:
            yield
        finally:
            self.start()

    @contextmanager
    def frozen(self):
        """Connections stay open, and nothing answers."""
        children = self.sql("SELECT pid FROM pg_stat_activity").split()
        processes = [self.process.pid, *map(int, children)]

        def send(sign):
            for process in processes:
                with suppress(ProcessLookupError):
                    os.kill(process, sign)

        send(signal.SIGSTOP)
        try:
            yield
        finally:
            send(signal.SIGCONT)

    def _where(self, url):
        return ["-h", self._folder, "-p", self.port, "-Upostgres", url.rpartition("/")[2]]

    def _find_binaries(self):
        if installed := sorted(Path("/").glob(_BINARIES)):
            return installed[-1].parent
        # A copy, because the checkout may be closed to the user that it runs as.
        root = self._folder / "debian"
        shutil.copytree(from_debian("postgresql"), root, symlinks=True)
        binaries = next(root.glob(_BINARIES)).parent
        # A client that the system already has was not fetched.
        for client in Path("/", binaries.relative_to(root)).glob("*"):
            if not (binaries / client.name).exists():
                (binaries / client.name).symlink_to(client)
        libraries = [*root.glob("usr/lib/*-linux-*"), *root.glob("lib/*-linux-*")]
        self._how["env"]["LD_LIBRARY_PATH"] = os.pathsep.join(map(str, libraries))
        return binaries

    def _run(self, program, *arguments):
        command = [*self._as_its_user, self._binaries / program, *map(str, arguments)]
        done = subprocess.run(
            command, capture_output=True, text=True, timeout=PATIENCE_SECONDS, **self._how
        )
        assert done.returncode == 0, done.stderr
        return done.stdout
