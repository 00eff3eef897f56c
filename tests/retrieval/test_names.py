"""One document never destroys another, and a purge finds all that a file ever held."""

import asyncio
import hashlib
import json
import sqlite3
from contextlib import closing

import pytest

from ponder.calls import acting_as
from ponder.conventions.paths import alias_of
from ponder.errors import NotFound
from ponder.v1 import files_pb2 as files
from ponder.v1 import retrieval_pb2 as pb
from ponder.v1.documents_pb2 import Document
from ponder_retrieval.catalogue.sqlite_schema import MIGRATIONS
from tests.support.retrieval import ADA, BO, Gate, lines, statuses

RED, GREY, OWL, HARE = "The fox is red.", "The fox is grey.", "The owl is brown.", "The hare runs."


def outcomes(job):
    return list(zip((each.id for each in job.documents), statuses(job), strict=True))


async def test_files_of_one_name_are_all_kept_unless_one_is_told_to_replace(every_store):
    async with every_store() as library:
        job = await library.send([("a.txt", RED), ("a.txt", GREY), ("a.txt", RED)])
        assert outcomes(job) == [("a.txt", "added"), ("a (2).txt", "added")]
        assert (job.documents[1].renamed_from, job.files[1].kept_as) == ("a.txt", "a (2).txt")
        with acting_as(BO):
            job = await library.send([("a.txt", OWL), ("a.txt", GREY)])
        assert outcomes(job) == [("a (3).txt", "added"), ("a (2).txt", "unchanged")]

        assert outcomes(await library.send({"a.txt": HARE}, replace=True)) == [
            ("a.txt", "replaced")
        ]
        assert await library.put(**{"a (2).txt": RED}) == ["replaced"]
        assert await library.found() == [RED, HARE, OWL]


async def test_jobs_that_run_together_take_neither_each_others_names_nor_ids(every_store, embedder):
    async def send(call, month, texts):
        with acting_as(call):
            files = {"/home/me/a.txt": texts[0], f"{month}.jsonl": lines(one=texts[1])}
            return await library.job(await library.send(files, background=True))

    async with every_store() as library:
        embedder.gate = Gate()
        first = asyncio.create_task(send(ADA, "jan", [RED, GREY]))
        await embedder.gate.reached.wait()
        held, embedder.gate = embedder.gate, None
        second = await send(BO, "feb", [OWL, HARE])
        held.open()
        await first
        assert [each.id for each in second.documents] == ["/home/me/a (2).txt", "feb.jsonl#id=one"]
        assert await library.found() == [GREY, RED, HARE, OWL]


async def test_two_peoples_files_at_one_path_are_each_their_own(opened):
    async with opened() as library:
        for call, text in ((ADA, RED), (BO, OWL), (BO, HARE), (ADA, GREY)):
            with acting_as(call):
                await library.send({"/home/me/a.txt": text})
        assert await library.found() == [GREY, HARE]
        with acting_as(BO):
            read = await library.ask("GetDocument", pb.GetDocumentRequest(id="/home/me/a.txt"))
            assert read.document.text == HARE
            await library.delete("/home/me/a.txt")
            await library.delete("/home/me/a.txt", purge=True)
            assert await library.ids() == [alias_of("/home/me/a.txt")]


async def test_lines_of_two_files_with_the_same_ids_stay_apart_through_every_change(opened):
    async with opened() as library:
        await library.send({"/jan.jsonl": lines(one=RED, two=GREY)})
        job = await library.send({"/feb.jsonl": lines(one=OWL, three=HARE)})
        assert outcomes(job) == [("/feb.jsonl#id=one", "added"), ("three", "added")]
        await library.send({"/jan.jsonl": lines(two=GREY)})
        job = await library.send({"/feb.jsonl": lines(one=RED, three=HARE)})
        assert outcomes(job) == [("/feb.jsonl#id=one", "replaced"), ("three", "unchanged")]
        assert await library.found() == [GREY, RED, HARE]


@pytest.mark.parametrize("named", [True, False], ids=["with ids", "by number"])
@pytest.mark.parametrize("shifted", [False, True], ids=["in place", "shifted"])
async def test_a_line_that_is_cut_off_keeps_its_document_until_the_file_is_mended(
    opened, named, shifted
):
    def line(text):
        return json.dumps({"text": text, **({"id": text} if named else {})})

    async with opened() as library:
        await library.send({"/f.jsonl": "\n".join(map(line, [RED, GREY, OWL]))})
        cut = [*[line(HARE)] * shifted, line(RED), line(GREY)[:15]]
        cut += [line(OWL)] * shifted
        job = await library.send({"/f.jsonl": "\n".join(cut)})
        assert "loses none of its documents" in str(job)
        assert {RED, GREY, OWL} <= set(await library.found())
        await library.send({"/f.jsonl": "\n".join(map(line, [HARE, RED]))})
        assert await library.found() == [RED, HARE]


async def test_a_moved_file_is_not_embedded_again_and_a_purge_finds_all_it_held(
    every_store, embedder
):
    async def purged(path):
        return set(
            (await library.ask("DeleteFiles", files.DeleteFilesRequest(path=path, purge=True))).ids
        )

    async with every_store() as library:
        await library.send({"/old/l.jsonl": lines(kept=GREY, lost=OWL), "/older/c.txt": HARE})
        await library.send({"/old/a.txt": RED, "/old/l.jsonl": lines(kept=GREY)})
        embedder.embedded.clear()
        for before, after in (("/old/a.txt", "/mid/a.txt"), ("/mid/a.txt", "/new/b.txt")):
            assert statuses(await library.send({after: RED}, moves={after: before})) == ["moved"]
        moves = {"/new/l.jsonl": "/old/l.jsonl"}
        job = await library.send({"/new/l.jsonl": lines(kept=GREY)}, moves=moves)
        assert (outcomes(job), embedder.embedded) == ([("kept", "moved")], [])
        assert await library.ids() == ["/new/b.txt", "/older/c.txt", "kept"]
        earlier = ["/old/a.txt", alias_of("/mid/a.txt")]
        assert await library.readable(*earlier, "lost") == earlier

        deleted = await library.ask("DeleteFiles", files.DeleteFilesRequest(path="/new"))
        assert set(deleted.ids) == {"/new/b.txt", "kept"}
        assert await library.readable(*earlier) == []
        assert await purged("/new/l.jsonl") == {"kept", "lost"}
        assert await purged("/new/b.txt") == {"/new/b.txt", "/mid/a.txt", "/old/a.txt"}
        with pytest.raises(NotFound):
            await purged("/old")
        assert await library.found() == [HARE]


async def test_only_ones_own_file_can_have_moved(opened):
    async with opened() as library:
        with acting_as(ADA):
            await library.send({"/a.txt": RED})
        with acting_as(BO):
            await library.send({"/b.txt": OWL}, moves={"/b.txt": "/a.txt"})
        assert await library.found() == [RED, OWL]


async def test_files_from_before_they_had_owners_are_hidden_claimed_and_purged(opened, tmp_path):
    path, line = "/home/ada/a.txt", "/home/ada/l.jsonl#2"
    (tmp_path / "library").mkdir()
    with closing(sqlite3.connect(tmp_path / "library/catalogue.db")) as old, old:
        old.executescript(f"{';'.join(MIGRATIONS[:3])}; PRAGMA user_version = 3")
        record, key = Document(id=path, source=path).SerializeToString(), "'acme', 'default'"
        old.execute(f"INSERT INTO collections VALUES ({key}, 1, 0)")
        old.execute(f"INSERT INTO documents VALUES ({key}, ?, '', ?, x'', ?)", (path, record, path))
        old.execute(f"INSERT INTO originals VALUES (1, {key}, ?, ?)", (path, RED.encode()))
        old.execute(f"INSERT INTO deleted VALUES ({key}, ?)", (line,))

    async with opened() as library:
        [file] = (await library.ask("ListFiles", files.ListFilesRequest())).files
        assert (file.path, file.sha256) == (path, hashlib.sha256(RED.encode()).hexdigest())
        purge = files.DeleteFilesRequest(path="/home/ada/l.jsonl", purge=True)
        assert (await library.ask("DeleteFiles", purge)).ids == [line]
        with acting_as(ADA):
            assert await library.ids() == [alias_of(path)]
            assert outcomes(await library.send({path: GREY})) == [(path, "replaced")]
            assert await library.ids() == [path]
        assert await library.ids() == [alias_of(path)]
