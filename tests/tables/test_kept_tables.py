"""A table is kept with its document, and found by just those who would find its passages."""

import pytest

from ponder.calls import Call, acting_as, current_call
from ponder.conventions.paths import alias_of
from ponder.errors import InvalidInput, NotFound, Unavailable
from ponder.v1 import retrieval_pb2 as pb
from ponder.v1.documents_pb2 import Document
from ponder.v1.search_pb2 import SEARCH_MODE_KEYWORD, Filter, Question
from ponder.v1.tables_pb2 import ReadRowsRequest
from ponder_retrieval.library.shelf import Shelf
from ponder_retrieval.tables.finding import sheet_of, tables_for
from tests.support.retrieval import ADA, BO

PIERS = "Pier,Berths\nEast,4\nWest,6\nNorth,5\nTotal,15\n"
BOATS = "Boat,Length\nTern,12\nGull,9\n"
FEES = "| Fee | Amount |\n| --- | --- |\n| Mooring | 30 |\n| Fuel | 2 |\n"
NOTES = f"{'The harbour is open all year, whatever the weather. ' * 4}\n\n{FEES}"
EVERYWHERE = {"collections": {"values": ["*"]}}


async def find(library, words="", limit=10, **conditions):
    shelf, conditions = await Shelf.open(library.library, current_call()), Filter(**conditions)
    question = Question(query=words or "nothing", mode=SEARCH_MODE_KEYWORD, filter=conditions)
    reply = await library.ask("Search", pb.RetrievalServiceSearchRequest(question=question))
    scope = await shelf.scope(conditions, shelf.collections_for(conditions))
    return await tables_for(shelf, scope, conditions, reply.result.results, limit)


async def ids(library, words="", **conditions):
    return [found.document.id for found in await find(library, words, **conditions)]


async def sheet(library, found):
    return await sheet_of(await Shelf.open(library.library, current_call()), found)


async def stored(library):
    rows = await library.library.catalogue.tables("acme").query(
        "SELECT document_id FROM typed_tables WHERE organisation = $1 ORDER BY 1"
    )
    return [name for (name,) in rows]


async def test_those_that_are_hit_come_first_and_then_their_neighbours(opened):
    async with opened() as library:
        await library.put(note="No table here.")
        assert await find(library, "table") == []
        await library.send({"a/boats.csv": BOATS, "z/piers.csv": PIERS, "z/notes.md": NOTES})
        assert await ids(library) == ["a/boats.csv", "z/piers.csv"]
        assert [(each.document.id, each.hit) for each in await find(library, "mooring")] == [
            ("z/notes.md", True),
            ("z/piers.csv", False),
            ("a/boats.csv", False),
        ]
        assert await ids(library, "mooring", limit=2) == ["z/notes.md", "z/piers.csv"]


async def test_readers_organisations_and_filters_hold(every_store):
    fees = Document(id="fees.md", text=FEES, metadata={"year": 2024}, recording_id="r1")
    mine, alias = "/ada/piers.csv", alias_of("/ada/piers.csv")
    async with every_store() as library:
        await library.ingest([pb.IngestRequest(document=fees)])
        await library.send({"boats.csv": BOATS}, collection="fleet")
        await library.set_readers({"values": ["user:ada"]}, collection="fleet")
        with acting_as(ADA):
            await library.send({mine: PIERS}, readers={"values": ["user:ada"]})
            assert await ids(library, **EVERYWHERE) == [mine, "fees.md", "boats.csv"]
            for conditions, expected in [
                ({"metadata": {"year": "2024"}}, ["fees.md"]),
                ({"metadata": {"year": 1999}}, []),
                ({"recording_ids": {"values": ["r1"]}}, ["fees.md"]),
                ({"source_type": "SOURCE_TYPE_TRANSCRIPT"}, []),
                ({"document_ids": {"values": ["fees.md"]}}, ["fees.md"]),
                ({"document_ids": {"values": []}}, []),
                ({"collections": {"values": ["fleet"]}}, ["boats.csv"]),
            ]:
                assert await ids(library, limit=1, **conditions) == expected, conditions
        rows = ReadRowsRequest(document_id=alias)
        with acting_as(BO):
            assert await ids(library, "east tern", limit=1, **EVERYWHERE) == ["fees.md"]
            assert await ids(library, document_ids={"values": [mine, alias]}) == []
            assert await library.tries("ReadRows", rows) is NotFound
            closed = ReadRowsRequest(collection="fleet", document_id="boats.csv")
            assert await library.tries("ReadRows", closed) is NotFound
        await library.set_readers({"values": ["user:bo"]}, document_id=mine)
        with acting_as(BO):
            [found] = await find(library, "east", limit=1)
            assert (found.document.id, found.held_id, found.hit) == (alias, mine, True)
            assert len((await library.ask("ReadRows", rows)).rows) == 4
        with acting_as(Call("rival", role="admin")):
            await library.put(note="East.")
            assert await find(library, "east", **EVERYWHERE) == []
            assert await library.tries("ReadRows", rows) is NotFound
            with pytest.raises(Unavailable):
                await sheet(library, found)


async def test_tables_go_with_their_document(every_store):
    async with every_store() as library:
        await library.send({"/a.csv": PIERS, "/b.csv": BOATS, "/c.csv": BOATS})
        [old, *_] = await find(library)
        await library.send({"/a.csv": BOATS})
        with pytest.raises(Unavailable, match="replaced or deleted"):
            await sheet(library, old)
        await library.send({"/d.csv": BOATS}, moves={"/d.csv": "/a.csv"})
        await library.delete("/b.csv")
        assert await stored(library) == ["/c.csv", "/d.csv"]

        kept, moved = await find(library)
        assert (await sheet(library, moved)).run("SELECT sum(n1) FROM records") == [(21,)]
        assert await sheet(library, kept) is await sheet(library, kept)
        await library.delete("/d.csv", purge=True)
        with pytest.raises(Unavailable):
            await sheet(library, moved)
        await library.library.delete_organisation("acme")
        assert await stored(library) == []
        with pytest.raises(Unavailable):
            await sheet(library, kept)


async def test_rows_are_read_around_a_place_with_their_totals(opened):
    async with opened() as library:
        await library.send({"piers.csv": PIERS, "notes.md": NOTES})

        async def around(at, reach):
            request = ReadRowsRequest(document_id="piers.csv", at=at, reach=reach)
            reply = await library.ask("ReadRows", request)
            rows = [(row.number, *row.cells) for row in reply.rows]
            return reply.has_earlier, rows, reply.has_later

        whole = await library.ask("ReadRows", ReadRowsRequest(document_id="piers.csv"))
        east, west, north, total = (row.start for row in whole.rows)
        assert await around(west + 3, 0) == (True, [(3, "West", "6")], True)
        assert await around(east, 1) == (False, [(2, "East", "4"), (3, "West", "6")], True)
        assert await around(north, 0) == (True, [(4, "North", "5")], True)
        assert await around(total, 1) == (True, [(4, "North", "5"), (5, "Total", "15")], False)
        with pytest.raises(InvalidInput, match="reach"):
            await around(east, 501)
        with pytest.raises(NotFound, match="no table at character 0"):
            await library.ask("ReadRows", ReadRowsRequest(document_id="notes.md"))
