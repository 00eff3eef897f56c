"""A folder on a WebDAV server, such as Nextcloud."""

from contextlib import AbstractAsyncContextManager
from urllib.parse import quote

import httpx
from webdav4.fsspec import WebdavFileSystem

from ponder.addresses import Address
from ponder_retrieval.sources.addresses import Location
from ponder_retrieval.sources.connector import PATIENCE_SECONDS, Visit, certificates
from ponder_retrieval.sources.kinds.storage import UNCACHED, Storage, opened


def connect(visit: Visit) -> AbstractAsyncContextManager[Storage]:
    return opened(lambda: _reach(visit))


def _reach(visit: Visit) -> Storage:
    address, credentials = visit.source.address.rstrip("/"), visit.credentials

    def check(request: httpx.Request) -> None:
        visit.reach.check_host(Location.of(str(request.url)))

    files = WebdavFileSystem(
        address,
        auth=(credentials.user, credentials.password) if credentials.ByteSize() else None,
        event_hooks={"request": [check]},  # It is called for each redirect too.
        timeout=PATIENCE_SECONDS,
        trust_env=not Address(Location.of(address).host, 0).is_loopback,
        verify=certificates(),
        retry=False,
        **UNCACHED,
    )
    return Storage(
        visit, files, "", lambda path: f"{address}/{quote(path)}", files.client.http.close
    )
