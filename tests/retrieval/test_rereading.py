"""A library that an earlier release has filled is read again."""

import asyncio
from contextlib import contextmanager

import pytest

from ponder.calls import acting_as
from ponder.v1 import retrieval_pb2 as pb
from ponder.v1.documents_pb2 import Document
from ponder.v1.search_pb2 import Filter
from ponder_retrieval.library.occasions import newest
from ponder_retrieval.library.passages import passages_of
from ponder_retrieval.library.shelf import Shelf
from tests.support.retrieval import ADA, BO, Gate, statuses
from tests.support.waiting import IN_PROCESS_PATIENCE_SECONDS

FILES = {
    "/fees.html": "<h2>Berth</h2><p>A berth is <s>500</s>750.<h2>Fuel</h2><p>Fuel is 2.",
    "/rules.md": "Never:\n\n- swim\n- dive",
}
MISREAD = "<h2>Berth</h2><p>A berth is 500750 a year.<h2>Fuel</h2><p>Fuel is 2."


@contextmanager
def an_earlier_release():
    """It misreads a page, and records no blocks."""
    from ponder_retrieval.reading import html

    def without_blocks(document, *rest):
        document.outline.ClearField("blocks")
        return passages_of(document, *rest)

    with pytest.MonkeyPatch.context() as patch:
        for module in ("catalogue.documents", "catalogue.sql", "reading.files"):
            patch.setattr(f"ponder_retrieval.{module}.READING", 0)
        patch.setattr("ponder_retrieval.library.library.passages_of", without_blocks)
        patch.setattr(html, "read", lambda _, read=html.read: read(MISREAD.encode()))
        yield


async def fill(opened, files=FILES):
    with an_earlier_release():
        async with opened() as library:
            await library.put(note="Typed in.")
            with acting_as(ADA):
                await library.send(files, readers={"values": ["user:ada", "user:bo"]})
                return await library.listed(), (await library.search()).results


async def finished(library):
    async with asyncio.timeout(IN_PROCESS_PATIENCE_SECONDS):
        catalogue = library.library.catalogue
        while await catalogue.awaiting_rereading() or await catalogue.untidy():  # noqa: ASYNC110
            await asyncio.sleep(0.01)


async def test_only_what_now_reads_otherwise_is_touched(every_store, embedder):
    documents, passages = await fill(every_store)
    embedder.embedded.clear()
    async with every_store() as library:
        await finished(library)
        with acting_as(ADA):
            documents[0].warnings.values.append("Not read: 1 struck-out passage.")
            assert await library.listed() == documents
            now = {passage.text: passage for passage in (await library.search()).results}
            assert statuses(await library.send(FILES)) == ["unchanged"] * 2
            [part] = await library.ask("GetOriginal", pb.GetOriginalRequest(id="/fees.html"))
        assert await library.put(note="Typed in.") == ["unchanged"]
        assert await library.library.surplus("acme") == 0

    assert sorted(now) == ["A berth is 750.", "Fuel is 2.", FILES["/rules.md"], "Typed in."]
    assert embedder.embedded == ["fees > Berth: A berth is 750."]
    cited = {passage.text: passage.id for passage in passages}
    assert [now[text].id for text in (FILES["/rules.md"], "Typed in.")] == [
        cited[FILES["/rules.md"]],
        cited["Typed in."],
    ]
    assert len(now[FILES["/rules.md"]].blocks.values) == 3
    assert part.content.decode() == FILES["/fees.html"]


@pytest.mark.parametrize("meanwhile", ["replaced", "deleted", "restricted"])
async def test_what_is_done_meanwhile_stands(every_store, embedder, meanwhile):
    await fill(every_store)
    embedder.gate = gate = Gate()
    async with every_store() as library:
        await gate.reached.wait()
        embedder.gate = None
        assert not (await library.search()).degraded
        with acting_as(ADA):
            if meanwhile == "replaced":
                await library.send({"/fees.html": "<p>A berth is 900."})
            elif meanwhile == "deleted":
                await library.delete("/fees.html")
            else:
                await library.set_readers({"values": ["user:ada"]}, document_id="/fees.html")
        gate.open()
        await finished(library)

        def berths(found):
            return [text for text in found if "berth" in text]

        own = {"replaced": ["A berth is 900."], "deleted": [], "restricted": ["A berth is 750."]}
        with acting_as(ADA):
            assert berths(await library.found()) == own[meanwhile]
        with acting_as(BO):
            assert berths(await library.found()) == own[meanwhile] * (meanwhile == "replaced")
        assert await library.library.surplus("acme") == 0


async def test_it_gains_dates_speakers_and_ranges_without_embedding(every_store, embedder):
    turns = "Ada Berg: The pier is shut.\nBo Ek: Since when?\nAda Berg: May.\nBo Ek: I see."
    typed = Document(title="Call, 3 March 2026", text=turns, metadata={"year": 2026})
    with an_earlier_release(), pytest.MonkeyPatch.context() as patch:
        for step in ("add_dates", "mark_turns"):
            patch.setattr(f"ponder_retrieval.reading.checking.{step}", lambda *_, **__: None)
        for tags in ("_amount_tags", "_all_metadata_tags"):  # The second would cache the first's.
            patch.setattr(f"ponder_retrieval.library.filters.{tags}", lambda *_: ())
        async with every_store() as library:
            await library.ingest([pb.IngestRequest(document=typed)])
            await library.send({"2026-04-01 notes.md": "The ferry is late."})
            assert not await library.found(after="2026-01-01")
            cited = {passage.id for passage in (await library.search()).results}
    embedder.embedded.clear()
    async with every_store() as library:
        await finished(library)
        assert await library.found(after="2026-04-01") == ["The ferry is late."]
        for conditions in (
            {"before": "2026-03-03"},
            {"speakers": {"values": ["bo"]}},
            {"metadata": {"year": {"gt": 2025}}},
        ):
            assert await library.found(**conditions) == [turns]
        shelf = await Shelf.open(library.library, ADA)
        assert [each.is_meeting for each in await newest(shelf, Filter(), 5)] == [False, True]
        assert {passage.id for passage in (await library.search()).results} == cited
    assert not embedder.embedded


async def test_it_carries_on_after_a_restart(opened, embedder):
    await fill(opened)
    embedder.gate = gate = Gate()
    async with opened() as library:
        await gate.reached.wait()
        assert "A berth is 500750 a year." in await library.found()
    embedder.gate = None
    async with opened() as library:
        await finished(library)
        assert "A berth is 750." in await library.found()


async def test_a_file_that_is_now_refused_keeps_its_text_and_says_why(opened):
    await fill(opened, {"/empty.html": "<script></script>"})
    async with opened() as library:
        await finished(library)
        with acting_as(ADA):
            reply = await library.ask("GetDocument", pb.GetDocumentRequest(id="/empty.html"))
    document = reply.document
    assert "500750" in document.text and len(document.outline.blocks.values) >= 2
    assert document.warnings.values == [
        "It has no text. Its text is as an earlier release read it."
    ]
