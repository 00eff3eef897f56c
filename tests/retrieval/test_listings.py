"""Searching and sorting a collection, and naming its documents in a filter."""

import pytest

from ponder.calls import acting_as
from ponder.errors import InvalidInput, PermissionDenied
from ponder.v1.listings_pb2 import ListSpeakersRequest, PutCollectionRequest
from ponder.v1.retrieval_pb2 import ListCollectionsRequest, ListDocumentsRequest
from tests.support.retrieval import ADA, BO

BRIDGE, ZINC, FERRY = "/home/ada/layoffs/bridge.md", "a/100%_zinc.md", "b/2026-03-03 ferry.vtt"
BOARD = "2026-04-01 board.vtt"
ONLY_ADA = {"values": ["user:ada"]}


def captions(speaker):
    return f"WEBVTT\n\n00:00:01.000 --> 00:00:03.000\n<v {speaker}>The fox waits.\n"


async def listed(library, order="id", **fields):
    """One to a page, so that every cursor is used."""
    request = ListDocumentsRequest(limit=1, order=f"DOCUMENT_ORDER_{order.upper()}", **fields)
    found = []
    while True:
        page = await library.ask("ListDocuments", request)
        found += [document.id for document in page.documents]
        if not page.next_cursor:
            return found
        request.cursor = page.next_cursor


async def speakers(library, search=""):
    return (await library.ask("ListSpeakers", ListSpeakersRequest(search=search))).speakers


async def test_a_collection_is_searched_and_sorted_as_its_caller_sees_it(every_store):
    async with every_store() as library:
        with acting_as(ADA):
            await library.send({ZINC: "# Zinc\n\nA grey fox."})
            await library.send({BRIDGE: "# The Tromsø Bridge\n\nA red fox."})
            await library.send({FERRY: captions("Sam Lée")})
            await library.send({BOARD: captions("Sam Quixote")}, readers=ONLY_ADA)
            await check_orders(library)
            await check_searches(library)
            await check_names_in_a_filter(library)
        with acting_as(BO):
            await check_what_a_colleague_finds(library)


async def check_orders(library):
    assert await listed(library, "title") == [FERRY, BOARD, BRIDGE, ZINC]
    assert await listed(library, "oldest") == [ZINC, BRIDGE, FERRY, BOARD]
    assert await listed(library, "newest") == [BOARD, FERRY, BRIDGE, ZINC]
    assert (await listed(library, "date"))[:2] == [BOARD, FERRY]
    with pytest.raises(InvalidInput, match="nextCursor"):
        await listed(library, "title", cursor=ZINC)


async def check_searches(library):
    for order in ("id", "title"):
        assert await listed(library, order, search="TROMSO layoffs/") == [BRIDGE]
        assert await listed(library, order, search=".md") == [BRIDGE, ZINC]
        assert await listed(library, order, search="vtt", before="2026-03-31") == [FERRY]
        for wildcard in "%_":
            assert await listed(library, order, search=wildcard) == [ZINC]
    assert await listed(library, search="\\") == []
    assert await speakers(library) == ["Sam Lée", "Sam Quixote"]
    assert await speakers(library, "lee sa") == ["Sam Lée"]


async def check_names_in_a_filter(library):
    for name in ("bridge.md", "Layoffs/Bridge.md", BRIDGE):
        assert await library.found(document_ids={"values": [name]}) == ["A red fox."]
    for name in ("ridge.md", "other/bridge.md"):
        result = await library.search(document_ids={"values": [name]})
        assert result.why_empty == f"No document in the collections searched is called “{name}”."
        assert not result.degraded
    for other, degraded in ((ZINC, []), ("ridge.md", ["filter:unknown_document"])):
        result = await library.search(document_ids={"values": ["bridge.md", other]})
        assert result.results and result.degraded == degraded


async def check_what_a_colleague_finds(library):
    [alias] = await listed(library, search="bridge")
    assert await listed(library, "newest") == [FERRY, alias, ZINC]
    assert await listed(library, search=alias) == [alias]
    assert await listed(library, search="layoffs") == await listed(library, search="board") == []
    assert await speakers(library, "sam") == ["Sam Lée"]
    assert await library.found(document_ids={"values": ["bridge.md"]}) == ["A red fox."]
    for name in ("layoffs/bridge.md", BOARD):
        assert (await library.search(document_ids={"values": [name]})).why_empty


async def test_an_empty_collection_is_kept_and_making_it_again_changes_nothing(opened):
    async with opened() as library:
        await library.set_readers(ONLY_ADA, collection="closed")
        with acting_as(ADA):
            for name in ("closed", "new"):
                await library.ask("PutCollection", PutCollectionRequest(name=name))
        with acting_as(BO):
            seen = (await library.ask("ListCollections", ListCollectionsRequest())).collections
            assert [each.name for each in seen] == ["new"]
            taken = PutCollectionRequest(name="closed")
            assert await library.tries("PutCollection", taken) is PermissionDenied
