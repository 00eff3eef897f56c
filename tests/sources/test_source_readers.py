"""Nothing that a sync does gives a document a reader whom it or its source did not have."""

import json

from ponder.errors import Unavailable
from ponder_retrieval.library import Library
from tests.support.retrieval import Gate

RED, GREY, SLY = "The fox is red.", "The fox is grey.", "The fox is sly."
ADA, BOTH = ["user:ada"], ["user:ada", "user:bo"]


def rows(*documents):
    return "\n".join(map(json.dumps, documents))


async def readers_by_name(admin):
    return {
        name.rpartition("/")[2]: each for name, each in (await admin.retrieval.readers()).items()
    }


async def restrict(admin, path):
    await admin.retrieval.set_readers({"values": ADA}, path=str(path))


async def test_a_file_cannot_name_readers_beyond_its_sources(opened, folder):
    line = {"id": "fox", "text": RED, "readers": ["user:ada", "user:cy"]}
    async with opened() as admin:
        await admin.add(folder.put({"a.jsonl": rows(line)}), readers=BOTH)
        assert await readers_by_name(admin) == {"fox": ADA}


async def test_a_new_line_is_as_private_as_its_file(opened, folder):
    async with opened() as admin:
        source = await admin.add(folder.put({"a.jsonl": rows({"text": RED})}), readers=BOTH)
        await restrict(admin, folder.path / "a.jsonl")
        folder.put({"a.jsonl": rows({"text": GREY}, {"text": RED})})
        await admin.sync(source)
        assert list((await readers_by_name(admin)).values()) == [ADA, ADA]


async def test_what_is_taken_over_only_loses_readers_and_at_once(opened, folder, monkeypatch):
    async def fail(*given, put=Library.put):
        await put(*given)
        raise Unavailable("The catalogue has gone.")

    folder.put({"a.md": RED, "b.md": GREY})
    async with opened() as admin:
        await admin.retrieval.send({f"{folder.path}/a.md": RED, f"{folder.path}/b.md": GREY})
        await restrict(admin, folder.path / "a.md")
        with monkeypatch.context() as patch:
            patch.setattr(Library, "put", fail)
            source = await admin.add(folder, readers=BOTH)
        await admin.sync(source)
        assert await readers_by_name(admin) == {"a.md": ADA, "b.md": BOTH}


async def test_a_file_that_comes_back_is_as_private_as_it_was(opened, folder):
    both = {"a.md": RED, "b.md": GREY}
    async with opened() as admin:
        source = await admin.add(folder.put(both), readers=BOTH)
        await restrict(admin, folder.path / "a.md")
        folder.put(dict.fromkeys(both))
        assert not (await admin.sync(source, drop_missing=True)).documents
        await admin.synced(await admin.change(source, clear_readers=True))
        folder.put(both)
        await admin.sync(source)
        assert await readers_by_name(admin) == {"a.md": ADA, "b.md": None}


async def test_a_move_keeps_its_readers_though_the_server_stops_during_it(opened, folder, embedder):
    async with opened() as admin:
        source = await admin.add(folder.put({"a.md": RED, "c.md": GREY}))
        await restrict(admin, folder.path / "a.md")
        folder.put({"a.md": None, "b.md": RED, "c.md": SLY})
        embedder.gate = Gate()
        await admin.start(folder)
        await embedder.gate.reached.wait()
    embedder.gate = None
    async with opened() as admin:
        await admin.synced(source)
        assert await readers_by_name(admin) == {"b.md": ADA, "c.md": None}
