"""Every kind of source, on a real server, lists and fetches alike and is kept in step alike."""

import pytest

from ponder.errors import PonderError
from ponder.folders.credentials import HOLDS_CREDENTIALS
from ponder_retrieval.sources.syncing import Syncing
from tests.support import places
from tests.support.sources import counts, reasons

RED, GREY, SLY = "The fox is red.", "The fox is grey.", "The fox is sly."
OLD, SHY = "The fox is old.", "The fox is shy."
KINDS = ["folder", "local git", "git over http", "website", "s3", "webdav", "sftp"]


@pytest.fixture(params=KINDS)
def place(request, folder, web, storage):
    match request.param:
        case "folder":
            return folder
        case "local git":
            return places.Repository(folder.path)
        case "git over http":
            web.login = places.BASIC
            address = f"{web.url}/notes.git"
            return places.Repository(
                web.root / "notes.git", web.host, address=address, **places.LOGIN
            )
        case "website":
            return places.Website(web.root, web.host, address=web.url)
    return storage(request.param)


@pytest.fixture
def fetched(monkeypatch):
    paths, fetch = [], Syncing._fetch
    monkeypatch.setattr(
        Syncing, "_fetch", lambda *given: paths.append(given[2].path) or fetch(*given)
    )
    return paths


async def test_a_source_is_kept_in_step(opened, place, fetched, embedder):
    place.put(
        {"a.md": RED, "deep/é r/b c.txt": GREY, "c.md": OLD, "d.md": SHY, "bad.pdf": "No PDF"}
    )
    async with opened() as admin:
        admin.allow(place.host)
        source = await admin.add(place)
        assert (counts(source), source.documents, source.last_sync.error) == ({"added": 4}, 4, "")
        assert await admin.texts() == [GREY, OLD, RED, SHY]
        assert list(reasons(source.failures)) == ["bad.pdf"]

        fetched.clear()
        assert counts(await admin.sync(source)) == {}
        assert fetched == []

        embedder.embedded.clear()
        place.put({"a.md": SLY, "c.md": None, "d.md": None, "deep/d.md": SHY})
        source = await admin.sync(source)
        assert counts(source) == {"replaced": 1, "moved": 1, "dropped": 1}
        assert await admin.texts() == [GREY, SHY, SLY]
        assert fetched == ["a.md", "deep/d.md"]
        assert len(embedder.embedded) == 1

        place.put({"a.md": None, "deep": None})
        source = await admin.sync(source)
        assert counts(source) == {"missing": 3}
        assert "seem to be gone" in source.last_sync.warning
        assert await admin.texts() == [GREY, SHY, SLY]
        source = await admin.sync(source, drop_missing=True)
        assert (counts(source), source.documents) == ({"dropped": 3}, 0)


async def test_a_buckets_folder_goes_with_its_last_object(opened, storage):
    place = storage("s3").put({"a.md": RED})
    async with opened() as admin:
        admin.allow(place.host)
        source = await admin.add(place)
        place.put({".": None})
        assert counts(await admin.sync(source)) == {"missing": 1}
        assert counts(await admin.sync(source, drop_missing=True)) == {"dropped": 1}
        with pytest.raises(PonderError, match="no such folder"):
            await admin.add(place, address="s3://typo/docs")


async def test_every_kind_skips_what_a_folder_does(opened, place):
    unwanted = {
        ".hidden/a.md": GREY,
        "node_modules/a.md": GREY,
        "drafts/a.md": GREY,
        "passwords.txt": GREY,
        "notes.txt": "password: tr0ub4dor",
    }
    is_a_site = isinstance(place, places.Website)
    if not is_a_site:
        unwanted |= {".gitignore": "old/", "in/old/a.md": GREY, "in/.ponderignore": "b.md"}
        unwanted |= {"in/b.md": GREY, "env/pyvenv.cfg": "", "env/a.md": GREY}
    place.put({"a.md": RED, "later.md": SLY, **unwanted})
    async with opened() as admin:
        admin.allow(place.host)
        source = await admin.add(place, exclude="drafts/")
        assert await admin.texts() == [RED, SLY]
        assert not source.failed
        assert reasons(source.skips)["notes.txt"] == HOLDS_CREDENTIALS

        place.put({"later.md": "password: tr0ub4dor"})
        await admin.sync(source)
        assert await admin.texts() == [RED]


async def test_only_what_is_allowed_is_reached_and_that_is_checked_at_each_sync(opened, place):
    place.put({"a.md": RED})
    async with opened() as admin:
        admin.allow(place.host)
        source = await admin.add(place)
        [passage] = (await admin.retrieval.search()).results
        has_no_link = (
            "git" in place.given.get("kind", place.given["address"][-3:]) or not place.host
        )
        assert passage.url == "" if has_no_link else passage.url.endswith("/a.md")

        admin.allow("127.0.0.1")  # on its usual ports
        admin.settings.ponder_source_folders = ""
        place.put({"a.md": GREY})
        assert "PONDER_SOURCE_" in (await admin.sync(source)).last_sync.error
        assert await admin.texts() == [RED]
        with pytest.raises(PonderError, match="PONDER_SOURCE_") as refusal:
            await admin.add(place, collection="other")
        assert refusal.value.code == "permission_denied"
        assert (await admin.add(place, collection="other", as_owner=True)).documents == 1
