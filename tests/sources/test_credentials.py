"""A source's own credentials stay secret, and the server's are never lent."""

import asyncio
import logging
import sys

import pytest

from ponder.errors import FailedPrecondition, PermissionDenied
from tests.support.places import (
    BASIC,
    LOGIN,
    PASSWORD,
    USER,
    Folder,
    Repository,
    WebServer,
    Website,
    key_pair,
)

RED, GREY = "The fox is red.", "The fox is grey."


async def test_they_are_nowhere_to_be_read(opened, web, tmp_path, caplog, monkeypatch):
    caplog.set_level(logging.DEBUG, "ponder_retrieval")
    commands, start = [], asyncio.create_subprocess_exec

    def watched(*command, cwd, **options):
        commands.append([command, *(each.read_text() for each in cwd.rglob("config"))])
        return start(*command, cwd=cwd, **options)

    monkeypatch.setattr(asyncio, "create_subprocess_exec", watched)
    web.login = BASIC
    address = f"http://{USER}:{PASSWORD}@{web.host}/book.git"
    book = Repository(web.root / "book.git", web.host, address=address).put({"a.md": RED})
    async with opened() as admin:
        admin.allow(web.host)
        source = await admin.add(book)
        assert (source.has_credentials, source.documents) == (True, 1)
        web.replies["*"] = (500, {"Content-Type": "text/plain"}, f"No {PASSWORD} {BASIC}".encode())
        failed = await admin.sync(source)
        assert "***" in failed.last_sync.error
        shown = str([failed, await admin.retrieval.listed(), commands, caplog.text]).encode()
        stored = b"".join(each.read_bytes() for each in (tmp_path / "data").rglob("*.db*"))
    for secret in (PASSWORD, BASIC.split()[1]):
        assert secret.encode() not in shown + stored


async def test_they_can_be_replaced_and_the_documents_stay(opened, web, embedder):
    site = Website(web.root, web.host, address=web.url).put({"a.md": RED})
    async with opened() as admin:
        admin.allow(web.host)
        source = await admin.add(site, user=USER, password="the-old-one")
        web.login = BASIC
        assert "401" in (await admin.sync(source)).last_sync.error
        with pytest.raises(FailedPrecondition, match="401"):
            await admin.change(source, user=USER, password="a-slip")
        assert not (await admin.synced(await admin.change(source, **LOGIN))).last_sync.error
    async with opened(ponder_source_key="another key altogether") as admin:
        admin.allow(web.host)
        assert "PONDER_SOURCE_KEY" in (await admin.sync(source)).last_sync.error
        again = await admin.add(site, **LOGIN)
        assert (again.id, again.last_sync.error, again.documents) == (source.id, "", 1)
        assert len(embedder.embedded) == 1


async def test_only_the_owner_borrows_the_servers_logins(
    opened, web, storage, tmp_path, monkeypatch
):
    helper = f'"!f() {{ echo username={USER}; echo password={PASSWORD}; }}; f"'
    Folder(tmp_path / "home").put(
        {
            ".netrc": f"machine 127.0.0.1 login {USER} password {PASSWORD}\n",
            ".gitconfig": f"[credential]\nhelper = {helper}\n",
        }
    )
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", USER)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", PASSWORD)
    web.login = BASIC
    book = Repository(web.root / "book.git", address=f"{web.url}/book.git").put({"a.md": RED})
    bucket, share = (storage(kind).put({"a.md": GREY}) for kind in ("s3", "webdav"))
    for place in (bucket, share):
        del place.given["user"], place.given["password"]
    async with opened() as admin:
        admin.allow(web.host, bucket.host, share.host)
        for place in (book, bucket, share, Website(web.root, address=web.url)):
            with pytest.raises(FailedPrecondition):
                await admin.add(place)
        assert not any(headers["Authorization"] for _, _, headers in web.requests)

        for place in (book, bucket):
            source = await admin.add(place, as_owner=True)
            assert source.documents == 1
            narrowed = await admin.change(source, readers="user:ada", exclude="drafts/")
            assert not (await admin.synced(narrowed)).last_sync.error
            with pytest.raises(FailedPrecondition):  # It would be this admin's, and have no login.
                await admin.change(source, exclude=[])


async def test_a_redirect_leads_to_no_other_host(opened, web, tmp_path):
    with WebServer(tmp_path / "elsewhere") as elsewhere:
        web.replies["*"] = (
            307,
            {"Location": f"{elsewhere.url}/info/refs?service=git-upload-pack"},
            b"",
        )
        async with opened() as admin:
            admin.allow(web.host)
            for kind in ("git", "website", "webdav", "s3"):
                with pytest.raises((FailedPrecondition, PermissionDenied)):
                    await admin.add(Folder(tmp_path, address=f"{web.url}/a", kind=kind, **LOGIN))
                assert web.paths()
        assert not elsewhere.requests


async def test_an_sftp_servers_key_must_be_known(opened, storage, tmp_path):
    share = storage("sftp").put({"a.md": RED})
    key = share.given.pop("host_key")
    async with opened() as admin:
        admin.allow(share.host)
        with pytest.raises(FailedPrecondition, match="is not known") as refusal:
            await admin.add(share)
        assert str(refusal.value).endswith(key)
        with pytest.raises(FailedPrecondition, match="has changed"):
            await admin.add(share, host_key=key_pair()[1])
        Folder(tmp_path / "home").put(
            {".ssh/known_hosts": f"[{share.host.replace(':', ']:')} {key}"}
        )
        assert (await admin.add(share)).documents == 1


async def test_only_the_owner_borrows_the_servers_ssh_key(opened, storage, tmp_path):
    share = storage("sftp").put({"a.md": RED})
    del share.given["password"]
    Folder(tmp_path / "home").put({".ssh/id_ed25519": share.users_key})
    async with opened() as admin:
        admin.allow(share.host)
        with pytest.raises(FailedPrecondition, match="authentication"):
            await admin.add(share)
        pasted = share.users_key.replace("\n", "\r\n")
        assert (await admin.add(share, private_key=pasted)).documents == 1
        assert (await admin.add(share, collection="other", as_owner=True)).documents == 1


async def test_a_missing_extra_is_named(opened, web, tmp_path, monkeypatch):
    monkeypatch.delitem(sys.modules, "ponder_retrieval.sources.kinds.s3", raising=False)
    monkeypatch.setitem(sys.modules, "s3fs", None)
    async with opened() as admin:
        with pytest.raises(FailedPrecondition, match=r'pip install "\.\[s3\]"'):
            await admin.add(Folder(tmp_path, address="s3://pail", endpoint=web.url))
