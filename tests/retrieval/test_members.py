"""Files that came inside others, in the library."""

import io

from PIL import Image

from ponder.calls import acting_as
from ponder.conventions.paths import alias_of
from ponder.v1 import retrieval_pb2 as pb
from tests.support.containers import mailbox, message, zipped
from tests.support.retrieval import ADA, BO, statuses

OFFER = message("Offer", "It is attached.", {"terms.txt": "We pay 900."})


async def original(library, name):
    parts = await library.ask("GetOriginal", pb.GetOriginalRequest(id=name))
    return b"".join(part.content for part in parts)


async def test_a_new_export_changes_only_what_changed(every_store, embedder):
    async with every_store() as library:
        first = {"same.txt": "Same.", "gone.txt": "Gone.", "hurt.json": "[1]", "a/new.txt": "Old."}
        await library.send({"/wiki.zip": zipped(first)})
        embedder.embedded.clear()

        second = {"same.txt": "Same.", "hurt.json": "[", "a/new.txt": "New.", "b.doc": "?"}
        job = await library.send({"/wiki.zip": zipped(second)})

        assert statuses(job) == ["unchanged", "failed", "replaced", "skipped"]
        assert embedder.embedded == ["new: New."]
        assert await library.found() == ["New.", "Same.", "| 1 |"]
        assert await original(library, "/wiki.zip#a/new.txt") == b"New."
        assert await original(library, "/wiki.zip#hurt.json") == b"[1]"
        await library.delete("/wiki.zip")
        assert await library.ids() == []


async def test_attachments_go_with_their_message(every_store):
    async with every_store() as library:
        await library.send({"/box.mbox": mailbox(OFFER, message("Lunch", "At noon."))})
        lunch, offer, terms = await library.ids()
        assert terms == f"{offer}#terms.txt"

        await library.set_readers({"values": ["user:ada"]}, document_id=offer)
        assert await library.readers() == {lunch: None, offer: ["user:ada"], terms: ["user:ada"]}
        await library.delete(offer)
        assert await library.ids() == [lunch]
        purged = await library.ask("DeleteDocument", pb.DeleteDocumentRequest(id=offer, purge=True))
        assert sorted(purged.ids) == [offer, terms]


async def test_a_colleague_who_deletes_a_message_deletes_its_attachments(opened):
    async with opened() as library:
        with acting_as(ADA):
            await library.send({"/home/ada/offer.eml": OFFER})
        with acting_as(BO):
            assert not any("ada" in name for name in await library.ids())
            await library.delete(alias_of("/home/ada/offer.eml"))
        assert await library.ids() == []


async def test_a_picture_with_no_words_is_skipped_and_looked_at_once(every_store, monkeypatch):
    Image.new("RGB", (200, 100), "teal").save(saved := io.BytesIO(), "PNG")
    async with every_store() as library:
        assert statuses(await library.send({"/sea.png": saved.getvalue()})) == ["skipped"]
        monkeypatch.delattr("ponder_retrieval.reading.picture.read")
        [outcome] = (await library.send({"/sea.png": saved.getvalue()})).documents
        assert outcome.error == "It is a picture with no words."
