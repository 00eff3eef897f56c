"""Runs git in an empty repository of our own, so that nothing of the source's is ever run.

Its settings and credentials travel in the environment, and never on a command line or in a file
of git's. Unless the source is the owner's, git and ssh see nothing of the server's user.
"""

import asyncio
import os
import shlex
import signal
from base64 import b64encode
from contextlib import suppress
from pathlib import Path

from ponder.errors import FailedPrecondition, InvalidInput, PermissionDenied, Unavailable
from ponder_retrieval.sources.addresses import Location, is_local
from ponder_retrieval.sources.connector import PART_BYTES, PATIENCE_SECONDS, Visit, Write
from ponder_retrieval.sources.host_keys import known_hosts

_LONGEST_SECONDS = 1800
# About a million files. A tree that names one folder many times is small, and lists without end.
_LONGEST_OUTPUT = 128 * 2**20
# How to find programs, the network and its certificates. None says who the user is.
_IMPERSONAL = {"PATH", "SYSTEMROOT", "SSL_CERT_FILE", "SSL_CERT_DIR", "GIT_SSL_CAINFO"}
_IMPERSONAL |= {"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"}
# Of git's own variables, those that do not point it at some other repository.
_OWNERS = ("GIT_SSH", "GIT_SSL", "GIT_ASKPASS", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM")
# A partial clone that serves us could be made to fetch, by a command that its config names.
_LOCAL_SERVER = (
    "GIT_ALLOW_PROTOCOL=none git -c 'safe.directory=*' -c uploadpack.allowFilter=true "
    "-c uploadpack.allowAnySHA1InWant=true upload-pack --strict"
)
# ssh takes a key only from a file. The shell that runs it removes that, even if Ponder is killed.
_WITH_THE_KEY = """umask 077; trap 'rm -f "$KEY_FILE"' EXIT; printf '%s\\n' "$KEY" >"$KEY_FILE"; """
_ADVICE = {
    "Host key verification failed": "Give its host key, as `ssh-keyscan HOST` prints it.",
    "terminal prompts disabled": "It needs credentials or, if it has some, others.",
    "returned error: 30": "It redirects. Give the address that it has moved to.",
    "Permission denied (": "Give a private key that it knows, without a passphrase.",
}


class Git:
    def __init__(self, visit: Visit, scratch: Path) -> None:
        self._visit, self._scratch = visit, scratch
        self._borrows = visit.reach.is_owners and not visit.credentials.ByteSize()
        settings = {
            "core.hooksPath": os.devnull,
            "maintenance.auto": "false",
            "gc.auto": "0",
            "http.lowSpeedLimit": "1",
            "http.lowSpeedTime": str(4 * PATIENCE_SECONDS),
        }
        self._environment = self._inherited() | {"GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"}
        settings |= self._local() if is_local(visit.source) else self._remote()
        self._environment["GIT_CONFIG_COUNT"] = str(len(settings))
        for number, (key, value) in enumerate(settings.items()):
            self._environment |= {
                f"GIT_CONFIG_KEY_{number}": key,
                f"GIT_CONFIG_VALUE_{number}": value,
            }

    async def output(self, *arguments: str, given: bytes = b"") -> bytes:
        said = bytearray()

        def write(part: bytes) -> None:
            said.extend(part)
            if len(said) > _LONGEST_OUTPUT:
                raise InvalidInput("The repository has too many files to list.")

        await self.run(*arguments, write=write, given=given)
        return bytes(said)

    async def run(self, *arguments: str, write: Write, given: bytes = b"") -> None:
        pipe, log = asyncio.subprocess.PIPE, self._scratch / "errors"
        try:
            with log.open("wb") as errors:
                process = await asyncio.create_subprocess_exec(
                    *("git", f"--git-dir={self._scratch / 'repository'}", *arguments),
                    stdin=pipe,
                    stdout=pipe,
                    stderr=errors,
                    cwd=self._scratch,
                    env=self._environment,
                    start_new_session=True,  # With no terminal, nothing can ask for a password.
                )
        except FileNotFoundError:
            raise FailedPrecondition("A repository needs git. Install it on the server.") from None
        assert process.stdin and process.stdout
        try:
            async with asyncio.timeout(_LONGEST_SECONDS):
                process.stdin.write(given)
                process.stdin.close()
                while part := await process.stdout.read(PART_BYTES):
                    write(part)
                if await process.wait():
                    raise _failure(log.read_text(errors="replace"))
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                await process.communicate()

    def _inherited(self) -> dict[str, str]:
        if self._borrows:
            names = [n for n in os.environ if not n.startswith("GIT_") or n.startswith(_OWNERS)]
            return {name: os.environ[name] for name in names}
        kept = {name: value for name, value in os.environ.items() if name.upper() in _IMPERSONAL}
        return kept | {"HOME": str(self._scratch), "GIT_CONFIG_NOSYSTEM": "1"}

    def _local(self) -> dict[str, str]:
        reach = self._visit.reach
        top = reach.checked_folder(Path(self._visit.source.address))
        store = top / ".git" if os.path.lexists(top / ".git") else top
        if not reach.is_owners:
            if _points_elsewhere(store):
                raise PermissionDenied("Some of that repository is kept in another folder.")
        elif store.is_file():  # It is a worktree or a submodule.
            store = top / store.read_text().removeprefix("gitdir:").strip()
        self._environment["GIT_ALLOW_PROTOCOL"] = "file"
        return {"remote.origin.url": store.as_uri(), "remote.origin.uploadpack": _LOCAL_SERVER}

    def _remote(self) -> dict[str, str]:
        source, credentials = self._visit.source, self._visit.credentials
        self._visit.reach.check_host(at := Location.of(source.address))
        settings = {"remote.origin.url": source.address}
        # The owner's config may turn one kind of address into another.
        self._environment["GIT_ALLOW_PROTOCOL"] = (
            "https:http:ssh:git" if self._borrows else at.scheme
        )
        if at.scheme == "ssh":
            if not self._borrows or source.host_key:
                self._environment |= self._ssh(at)
        elif credentials.ByteSize():
            user, password = credentials.user, credentials.password
            login = b64encode(f"{user or 'x-access-token'}:{password}".encode()).decode()
            settings["http.extraHeader"] = f"Authorization: Basic {login}"
        if (
            not self._borrows
        ):  # It could not be held to the allowed hosts, and would take the login.
            settings["http.followRedirects"] = "false"
        return settings

    def _ssh(self, at: Location) -> dict[str, str]:
        source, key = self._visit.source, self._visit.credentials.private_key
        options = ["BatchMode=yes", "StrictHostKeyChecking=yes", "UpdateHostKeys=no"]
        options += [f"ConnectTimeout={PATIENCE_SECONDS}", f"ServerAliveInterval={PATIENCE_SECONDS}"]
        if source.host_key:
            (path := self._scratch / "known_hosts").write_text(known_hosts(at, source.host_key))
            options += [f'UserKnownHostsFile="{path}"', f"GlobalKnownHostsFile={os.devnull}"]
        ssh = ["ssh", *(f"-o{option}" for option in options)]
        if self._borrows:
            return {"GIT_SSH_COMMAND": shlex.join(ssh)}
        if not key:
            raise InvalidInput("A repository over ssh needs a private key.", field="credentials")
        path = self._scratch / "key"
        ssh += ["-F", os.devnull, f'-oIdentityFile="{path}"', "-oIdentitiesOnly=yes"]
        ssh += ["-oIdentityAgent=none", "-oPreferredAuthentications=publickey"]
        return {
            "GIT_SSH_COMMAND": _WITH_THE_KEY + shlex.join(ssh),
            "GIT_SSH_VARIANT": "ssh",
            "KEY": "\n".join(line.strip() for line in key.strip().splitlines()),
            "KEY_FILE": str(path),
        }


def _points_elsewhere(store: Path) -> bool:
    """A link may lead to a folder of further links, so none will do. Hooks are never read."""
    pointers = [store / "commondir", store / "objects/info/alternates"]
    inside = (each for each in store.rglob("*") if not each.is_relative_to(store / "hooks"))
    return (
        store.is_file()
        or store.is_symlink()
        or any(map(os.path.lexists, pointers))
        or any(each.is_symlink() for each in inside)
    )


def _failure(errors: str) -> Unavailable:
    """The first thing that went wrong is the cause of the rest."""
    lines = [line.strip() for line in errors.splitlines() if line.strip(" @\r")]
    causes = [line for line in lines if not line.lower().startswith("warning:")] or ["it failed"]
    cause = next((line for line in causes if any(sign in line for sign in _ADVICE)), causes[0])
    advice = "".join(f" {advice}" for sign, advice in _ADVICE.items() if sign in cause)
    return Unavailable(f"git says: {cause.removeprefix('fatal: ')[:300].rstrip('.')}.{advice}")
