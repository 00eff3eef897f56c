"""Whose a source's documents are, who reads them, and what becomes of them."""

import os
from pathlib import Path

import pytest

from ponder.calls import Call, acting_as
from ponder.conventions.sources import owner_proof
from ponder.errors import FailedPrecondition, InvalidInput, NotFound, PermissionDenied
from ponder.v1 import files_pb2 as files
from ponder.v1 import retrieval_pb2 as pb
from ponder.v1.sources_pb2 import AddSourceRequest, ListSourcesRequest
from tests.support.places import Folder
from tests.support.retrieval import ADA, BO, Gate, lines, statuses
from tests.support.sources import counts, reasons
from tests.support.speech import encoded, silence
from tests.support.waiting import until

RED, GREY, SLY = "The fox is red.", "The fox is grey.", "The fox is sly."
OLD, SHY = "The fox is old.", "The fox is shy."


async def test_a_watched_folder_needs_no_asking(opened, folder):
    folder.put({"a.md": RED, "b.md": GREY})
    async with opened(watching=True) as admin:
        source = await admin.add(folder)
        folder.put({"a.md": SLY, "new/c.md": OLD})
        await until(admin.texts, [GREY, OLD, SLY])
        (folder.path / "new").rename(folder.path / "old")
        folder.put({"b.md": None})
        await until(admin.retrieval.ids, [f"{folder.path}/a.md", f"{folder.path}/old/c.md"])

    folder.put({"a.md": SHY})
    async with opened(watching=True) as admin:
        await until(admin.texts, [OLD, SHY])
        assert (await admin.start(folder, address=f"{folder.path}/")).id == source.id


async def test_a_folder_that_was_ingested_is_taken_over_and_not_doubled(opened, folder, embedder):
    folder.put({"a.md": RED, "b.md": SLY, "c.md": OLD})
    a, b, c = (f"{folder.path}/{name}.md" for name in "abc")
    async with opened() as admin:
        library = admin.retrieval
        await library.send({a: RED, b: GREY})
        with acting_as(BO):
            await library.send({c: OLD}, readers={"values": ["user:bo"]})
        embedder.embedded.clear()
        source = await admin.add(folder)
        assert (await library.ids(), source.documents) == ([a, b, c], 3)
        assert len(embedder.embedded) == 1
        assert (await library.readers())[c] == ["user:bo"]

        job = await library.send({a: RED, b: SHY})
        assert statuses(job) == ["unchanged", "failed"]
        assert "A source keeps" in job.documents[1].error
        assert not (await library.ask("ListFiles", files.ListFilesRequest())).files

        assert (await admin.remove(source, keep_documents=True)).documents == 3
        assert statuses(await library.send({b: SHY})) == ["replaced"]


async def test_a_shared_name_lets_nobody_replace_or_drop_anothers(opened, folder):
    folder.put({"a.md": RED, "b.md": RED, "rows.jsonl": lines(fox=SLY), "c.md": "A hen."})
    a, b = f"{folder.path}/a.md", f"{folder.path}/b.md"
    async with opened() as admin:
        library = admin.retrieval
        with acting_as(BO):
            await library.send({a: GREY})
            await library.put(fox=OLD)
        source = await admin.add(folder)
        with acting_as(BO):
            assert statuses(await library.send({b: SHY}, replace=True)) == ["added"]
            assert await library.put(**{b: SHY}) == ["failed"]
        assert {GREY, OLD, RED, SHY, SLY} <= set(await admin.texts())

        folder.put({"a.md": None})
        await admin.sync(source)
        assert (await admin.texts()).count(RED) == 1
        assert (await admin.remove(source)).documents == 3
        assert await admin.texts() == [GREY, OLD, SHY]


async def test_a_folder_is_not_read_by_two_sources_of_one_collection(opened, folder):
    inner = Folder(folder.path / "inner").put({"a.md": RED})
    async with opened() as admin:
        await admin.add(inner)
        with pytest.raises(InvalidInput, match="holds the source"):
            await admin.add(folder)
        outer = await admin.add(folder, exclude="inner/")
        assert outer.documents == 0
        with pytest.raises(InvalidInput, match="holds the source"):
            await admin.change(outer, exclude=[])
        assert (await admin.add(folder, collection="other")).documents == 1


async def test_readers_reach_the_documents_and_only_admins_see_paths(opened, folder):
    folder.put({"a.md": RED, "b.md": GREY})
    async with opened() as admin:

        async def seen_by(call):
            with acting_as(call):
                return await admin.texts()

        source = await admin.add(folder, readers=["user:ada", "user:bo"])
        await admin.retrieval.set_readers({"values": ["user:ada"]}, path=f"{folder.path}/b.md")
        folder.put({"b.md": SLY})
        await admin.sync(source)
        assert (await seen_by(BO), await seen_by(Call("acme", "cy"))) == ([RED], [])

        await admin.change(source, readers="user:bo")
        assert (await seen_by(ADA), await seen_by(BO)) == ([], [RED])
        await admin.change(source, clear_readers=True)
        with acting_as(Call("acme")):  # a key that names no user
            shown = [*await admin.retrieval.listed(1), *(await admin.retrieval.search()).results]
            assert len(shown) == 2
            assert str(folder.path) not in str(shown)
            assert (
                await admin.retrieval.tries("ListSources", ListSourcesRequest()) is PermissionDenied
            )
            for attempt in (
                admin.add(folder),
                admin.sync(source),
                admin.remove(source),
                admin.change(source),
            ):
                with pytest.raises(PermissionDenied, match="admin role"):
                    await attempt
        with acting_as(Call("rival", role="admin")):
            assert not await admin.all()
            for attempt in (admin.sync(source), admin.remove(source), admin.change(source)):
                with pytest.raises(NotFound):
                    await attempt


async def test_a_sync_under_way_writes_nothing_under_the_old_readers(opened, folder, embedder):
    folder.put({"a.md": RED})
    async with opened() as admin:
        embedder.gate = gate = Gate()
        source = await admin.start(folder)
        await gate.reached.wait()
        await admin.change(source, readers="user:ada")
        gate.open()
        await admin.synced(source)
        assert list((await admin.retrieval.readers()).values()) == [["user:ada"]]


async def test_what_is_out_of_sight_is_not_dropped(opened, folder, monkeypatch):
    folder.put({f"{name}.md": f"The fox is {name}." for name in ("a", "b", "c", "m/d", "m/e")})
    async with opened() as admin:
        source = await admin.add(folder)

        folder.path.rename(away := folder.path.with_name("away"))
        assert "mount" in (await admin.sync(source, drop_missing=True)).last_sync.error
        away.rename(folder.path)

        def refuse(path, iterdir=Path.iterdir):  # Permissions would not stop root.
            if path.name == "m":
                raise PermissionError(13, "Permission denied", str(path))
            return iterdir(path)

        folder.put({"a.md": None})
        with monkeypatch.context() as patch:
            patch.setattr(Path, "iterdir", refuse)
            source = await admin.sync(source)
        assert reasons(source.failures) == {"m/": "Permission denied."}
        assert source.last_sync.warning == "m/ could not be read. Nothing was dropped."
        assert source.documents == 5
        source = await admin.sync(source)
        assert (counts(source), source.failed) == ({"dropped": 1}, 0)

        folder.put({"m/d.md": None, "m/e.md": None})
        assert "m/ is suddenly empty" in (await admin.sync(source)).last_sync.warning
        folder.put({"m": None})
        assert counts(await admin.sync(source)) == {"dropped": 2}


async def test_links_stay_in_the_folder_and_bring_in_no_secret(opened, folder, tmp_path):
    Folder(tmp_path / "outside").put({"b.md": GREY})
    folder.put({"a.md": RED, "app.yaml": "db: {password: 'tr0ub4dor'}\n"})
    os.mkfifo(folder.path / "pipe.md")
    for name, target in {
        "out": "../../outside",
        "b.md": "../../outside/b.md",
        "c.md": "app.yaml",
    }.items():
        (folder.path / name).symlink_to(target)
    async with opened() as admin:
        source = await admin.add(folder)
        assert await admin.texts() == [RED]
        assert set(reasons(source.skips)) == {"out/", "b.md", "c.md", "app.yaml"}
        with pytest.raises(PermissionDenied):
            await admin.add(folder, address=f"{folder.path}/out")

        folder.put({".ponderignore": "!app.yaml"})
        assert (await admin.sync(source)).documents == 2
        folder.put({".ponderignore": "*"})
        assert (await admin.sync(source)).documents == 0


async def test_the_owner_may_add_any_folder_less_ponders_own_stores(opened, tmp_path):
    (keys := tmp_path / "team.txt").write_text("quince:acme:ada:admin")
    async with opened(ponder_api_keys_file=keys) as admin:
        around = Folder(tmp_path).put({"a.md": RED, "data/library/b.md": GREY})
        (tmp_path / "c.txt").symlink_to("data/service-token")
        guessed = AddSourceRequest(address=str(tmp_path), owner_proof=owner_proof("a guess"))
        assert await admin.retrieval.tries("AddSource", guessed) is PermissionDenied
        await admin.add(around, as_owner=True)
        assert await admin.texts() == [RED]
        with pytest.raises(PermissionDenied, match="own stores"):
            await admin.add(around, address=f"{tmp_path}/data/library", as_owner=True)


async def test_a_broken_edit_or_a_deletion_by_hand_lasts_until_the_file_changes(opened, folder):
    folder.put({"a.md": RED, "b.md": GREY})
    async with opened() as admin:
        source = await admin.add(folder)
        await admin.retrieval.delete(f"{folder.path}/b.md")
        folder.put({"a.md": ""})
        assert "earlier version stays" in reasons((await admin.sync(source)).failures)["a.md"]
        assert await admin.texts() == [RED]
        folder.put({"a.md": SLY, "b.md": OLD})
        assert not (await admin.sync(source)).failed
        assert await admin.texts() == [OLD, SLY]


async def test_a_recording_is_played_with_its_captions(opened, folder):
    captions = f"WEBVTT\n\n00:00.000 --> 00:00.100\n{RED}\n"
    folder.put({"call.wav": encoded(silence(0.1)), "call.vtt": captions})
    async with opened() as admin:
        assert counts(await admin.add(folder)) == {"added": 2}
        assert all(each.recording.size for each in await admin.retrieval.listed())


async def test_a_source_goes_with_its_collection_and_its_organisation(opened, folder, tmp_path):
    folder.put({"quayside.md": RED})
    async with opened() as admin:
        for name in ("default", "other"):
            await admin.add(folder, collection=name)
        await admin.ask("DeleteCollection", pb.DeleteCollectionRequest(name="other"))
        assert [each.collection for each in await admin.all()] == ["default"]
        await admin.ask("DeleteOrganisation", pb.RetrievalServiceDeleteOrganisationRequest())
        assert not await admin.all()
        with pytest.raises(FailedPrecondition, match="no folder"):
            await admin.add(folder, address=f"{folder.path}/typo")
    assert not any(b"quayside" in p.read_bytes() for p in (tmp_path / "data").rglob("*.db*"))
