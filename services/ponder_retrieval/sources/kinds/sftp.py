"""A folder on an SFTP server, whose key must be known beforehand."""

import logging
from contextlib import AbstractAsyncContextManager
from io import StringIO
from tempfile import NamedTemporaryFile
from typing import Any
from urllib.parse import quote, unquote

import paramiko
from fsspec.implementations.sftp import SFTPFileSystem

from ponder.errors import FailedPrecondition, InvalidInput
from ponder_retrieval.sources.addresses import Location
from ponder_retrieval.sources.connector import PATIENCE_SECONDS, Visit
from ponder_retrieval.sources.host_keys import known_hosts
from ponder_retrieval.sources.kinds.storage import UNCACHED, Storage, opened

# It logs, with a stack, each failure that it also raises.
logging.getLogger("paramiko").setLevel(logging.CRITICAL)


def connect(visit: Visit) -> AbstractAsyncContextManager[Storage]:
    return opened(lambda: _reach(visit))


def _reach(visit: Visit) -> Storage:
    at, credentials = Location.of(visit.source.address), visit.credentials
    visit.reach.check_host(at)
    may_borrow = visit.reach.is_owners and not (credentials.password or credentials.private_key)
    if not (at.user or credentials.user or visit.reach.is_owners):
        raise InvalidInput("SFTP needs a user, as in sftp://USER@HOST/FOLDER.", field="address")
    client = paramiko.SSHClient()
    client.set_missing_host_key_policy(_Refusal())
    if visit.source.host_key:
        with NamedTemporaryFile("w") as file:
            print(known_hosts(at, visit.source.host_key), file=file, flush=True)
            client.load_system_host_keys(file.name)
    else:
        client.load_system_host_keys()
    try:
        client.connect(
            at.host,
            at.port_in_use,
            username=at.user or credentials.user or None,
            password=None if credentials.private_key else credentials.password or None,
            pkey=_key_in(credentials.private_key, credentials.password),
            allow_agent=may_borrow,
            look_for_keys=may_borrow,
            timeout=PATIENCE_SECONDS,
        )
        files = _Connected(at.host, client=client, **UNCACHED)
    except BaseException as error:
        client.close()
        if isinstance(error, paramiko.BadHostKeyException):
            raise _unknown(error.key, "has changed") from None
        raise
    top = f"{unquote(at.path).rstrip('/')}/"
    return Storage(
        visit, files, top, lambda path: f"sftp://{at.place}{quote(top + path)}", client.close
    )


class _Connected(SFTPFileSystem):  # type: ignore[misc]
    """fsspec's own connection can be told of no host's key."""

    def _connect(self) -> None:
        self.client = self.ssh_kwargs["client"]
        self.ftp = self.client.open_sftp()
        self.ftp.get_channel().settimeout(PATIENCE_SECONDS)

    def _open(self, path: str, mode: str = "rb", **_: Any) -> paramiko.SFTPFile:
        file: paramiko.SFTPFile = self.ftp.open(path, mode)
        file.prefetch(max_concurrent_requests=64)  # Or each 32 KiB costs a round trip.
        return file


class _Refusal(paramiko.MissingHostKeyPolicy):
    def missing_host_key(self, client: Any, hostname: str, key: paramiko.PKey) -> None:
        raise _unknown(key, "is not known")


def _unknown(key: paramiko.PKey, state: str) -> FailedPrecondition:
    return FailedPrecondition(
        f"The server's key {state}. If its admin confirms that it is {key.fingerprint}, give this "
        f"as the host key: {key.get_name()} {key.get_base64()}"
    )


def _key_in(text: str, passphrase: str) -> paramiko.PKey | None:
    if not text:
        return None
    for kind in (paramiko.Ed25519Key, paramiko.ECDSAKey, paramiko.RSAKey):
        try:
            return kind.from_private_key(StringIO(text), passphrase or None)
        except (paramiko.SSHException, ValueError):
            continue
    raise InvalidInput(
        "The private key cannot be read. If it has a passphrase, give that as the password.",
        field="credentials",
    )
