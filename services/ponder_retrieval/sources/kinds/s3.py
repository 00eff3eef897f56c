"""A bucket, at Amazon or on any server that speaks S3."""

from contextlib import AbstractAsyncContextManager, suppress
from typing import Any

from aiobotocore.session import AioSession
from botocore.loaders import create_loader
from fsspec.asyn import get_loop, sync
from s3fs import S3FileSystem

from ponder.errors import InvalidInput
from ponder_retrieval.sources.addresses import Location
from ponder_retrieval.sources.connector import PATIENCE_SECONDS, Visit
from ponder_retrieval.sources.kinds.storage import UNCACHED, Storage, opened

# Of the API. Each session would spend most of a sync on parsing them.
_DESCRIPTIONS = create_loader()


def connect(visit: Visit) -> AbstractAsyncContextManager[Storage]:
    return opened(lambda: _reach(visit))


class _Bucket(S3FileSystem):  # type: ignore[misc]
    async def _ls(self, path: str, **options: Any) -> Any:
        """A folder goes with its last object. It is then empty, and not out of reach."""
        try:
            return await super()._ls(path, **options)
        except FileNotFoundError as error:
            if error.__cause__:  # The server's own word, that there is no such bucket.
                raise
            return []


def _reach(visit: Visit) -> Storage:
    source, credentials, reach = visit.source, visit.credentials, visit.reach
    if bool(credentials.user) != bool(credentials.password):
        raise InvalidInput(
            "S3 needs an access key's id as the user, and its secret as the password."
        )
    if source.endpoint:
        reach.check_host(Location.of(source.endpoint))

    def check(request: Any, **_: object) -> None:
        reach.check_host(Location.of(request.url))

    session = AioSession()
    session.register_component("data_loader", _DESCRIPTIONS)
    session.register("before-send.s3", check)  # Amazon may send it on to another region.
    is_signed = bool(
        credentials.user or (reach.is_owners and sync(get_loop(), session.get_credentials))
    )
    files = _Bucket(
        anon=not is_signed,
        key=credentials.user or None,
        secret=credentials.password or None,
        endpoint_url=source.endpoint or None,
        session=session,
        config_kwargs={
            "ignore_configured_endpoint_urls": not reach.is_owners,
            "connect_timeout": PATIENCE_SECONDS,
            "read_timeout": PATIENCE_SECONDS,
            "retries": {"max_attempts": 1},
        },
        use_listings_cache=False,
        **UNCACHED,
    )
    files.retries = 1  # The next sync is the retry.

    def close() -> None:
        with suppress(AttributeError):  # It never connected.
            sync(files.loop, files._s3.close)

    top = f"{source.address.removeprefix('s3://')}/"
    return Storage(visit, files, top, lambda path: f"s3://{top}{path}", close)
