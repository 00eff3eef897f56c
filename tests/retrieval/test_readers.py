"""Within an organisation, a caller is shown and may change only what they may read."""

import json
import re

import pytest

from ponder.calls import Call, acting_as
from ponder.conventions.paths import alias_of
from ponder.errors import InvalidInput, NotFound, PermissionDenied, Unavailable
from ponder.v1 import files_pb2 as files
from ponder.v1 import gathering_pb2 as gathering
from ponder.v1 import retrieval_pb2 as pb
from ponder.v1 import viewing_pb2 as viewing
from ponder.v1.documents_pb2 import Document
from ponder.v1.plan_pb2 import STRATEGY_HOP
from ponder.v1.profiles_pb2 import Profile
from ponder.v1.search_pb2 import GetRelatedPassagesRequest, Question, SearchMode
from tests.support.retrieval import ADA, BO, Gate, lines, statuses

LAWYER = Call("acme", "cy", groups=("legal",))
ADMIN = Call("acme", "root", "admin")
OPEN = "The fox was seen by Ilse Varga."
SECRET = "Ilse Varga sold the fox to Quillfeather Holdings."
EVERYWHERE = {"collections": {"values": ["*"]}}


def only(*readers):
    return {"values": readers}


async def all_that_is_shown(library, anchor):
    """By every way of reading that names no hidden thing."""
    ask, asked = library.ask, "Who did ilse varga sell the fox to?"
    modes = [mode for mode in SearchMode.values()[1:] if mode != SearchMode.SEARCH_MODE_AGENTIC]
    probes = [
        {"text": asked, "pool": 9},
        {"text": asked, "pool": 9, "reword": ["sell"]},
        {"text": asked, "pool": 9, "whole": True},
        {"anchor_id": anchor, "pool": 9, "strategy": STRATEGY_HOP},
    ]
    questions = [Question(query=asked, mode=mode, filter=EVERYWHERE) for mode in modes]
    slip = ["who is quilfeather in deal.txt"]
    return [
        *[await ask("Search", pb.RetrievalServiceSearchRequest(question=q)) for q in questions],
        *[
            await ask(
                "Gather", gathering.GatherRequest(question=asked, probes=[p], filter=EVERYWHERE)
            )
            for p in probes
        ],
        await ask("Recognise", gathering.RecogniseRequest(texts=slip, filter=EVERYWHERE)),
        await ask("GetRelatedPassages", GetRelatedPassagesRequest(id=anchor)),
        await ask("ListDocuments", pb.ListDocumentsRequest()),
    ]


async def test_a_restricted_document_is_on_no_path_until_it_is_granted(every_store, embedder):
    async with every_store() as library:
        await library.put(open=OPEN)
        [anchor] = (await library.search()).results
        await library.send({"/legal/deal.txt": SECRET}, readers=only("group:legal"))
        [hidden] = [each.id for each in (await library.search()).results if each.id != anchor.id]
        by_name = [
            ("GetDocument", pb.GetDocumentRequest(id="/legal/deal.txt")),
            ("GetOriginal", pb.GetOriginalRequest(id=alias_of("/legal/deal.txt"))),
            ("ViewPage", viewing.ViewPageRequest(document_id="/legal/deal.txt")),
            ("GetRelatedPassages", GetRelatedPassagesRequest(id=hidden)),
        ]

        async def check(call, reads):
            with acting_as(call):
                for reply in await all_that_is_shown(library, anchor.id):
                    assert bool(re.search("(?i)quillfeather|deal", str(reply))) == reads, reply
                for method, request in by_name:
                    assert (await library.tries(method, request) is not NotFound) == reads, method
                [listed] = (
                    await library.ask("ListCollections", pb.ListCollectionsRequest())
                ).collections
                assert listed.document_count == listed.passage_count == 1 + reads
                assert await library.readable("/legal/deal.txt") == ["/legal/deal.txt"] * reads

        await check(LAWYER, True)
        await check(BO, False)
        await library.set_readers(only("user:bo"), document_id="/legal/deal.txt")
        await check(LAWYER, False)
        await check(BO, True)
    assert len(embedder.embedded) == 2


async def test_a_closed_collection_is_as_if_it_were_not_there(every_store):
    async with every_store() as library:
        await library.put(open=OPEN)
        await library.set_readers(only("user:ada"), collection="hr")
        await library.send(
            {"deal.txt": SECRET}, collection="hr", readers=only("user:ada", "user:bo")
        )
        await library.ask("PutProfile", pb.PutProfileRequest(profile=Profile(collection="hr")))
        [anchor] = (await library.search()).results
        with acting_as(BO):
            shown = await all_that_is_shown(library, anchor.id)
            shown.append(await library.ask("ListCollections", pb.ListCollectionsRequest()))
            shown.append(
                await library.ask("ListDocuments", pb.ListDocumentsRequest(collection="hr"))
            )
            assert not re.search(r'(?i)quillfeather|deal|"hr"', str(shown))
            for method, request in [
                ("CheckFilter", gathering.CheckFilterRequest(filter={"collections": only("hr")})),
                ("GetProfile", pb.GetProfileRequest(collection="hr")),
                ("DeleteProfile", pb.DeleteProfileRequest(collection="hr")),
                ("GetDocument", pb.GetDocumentRequest(collection="hr", id="deal.txt")),
                ("DeleteDocument", pb.DeleteDocumentRequest(collection="hr", id="deal.txt")),
            ]:
                assert await library.tries(method, request) is NotFound, method
            with pytest.raises(PermissionDenied):
                await library.send({"mine.txt": OPEN}, collection="hr")
            with pytest.raises(PermissionDenied):
                await library.set_readers(None, collection="hr")
        with acting_as(ADA):
            assert "Quillfeather" in str(await all_that_is_shown(library, anchor.id))


async def test_what_is_hidden_takes_no_place_in_a_ranking_a_page_or_the_statistics(opened):
    async with opened() as library:
        crowd = lines(**{f"n{n:03}": "The fox, the zebra." for n in range(210)})
        await library.send({"crowd.jsonl": crowd}, readers=only())
        await library.put(a="Owls hunt by night.", z="Hares run.")
        with acting_as(BO):
            assert await library.found() == ["Hares run.", "Owls hunt by night."]
            assert await library.ids(limit=1) == ["a", "z"]
            asked = pb.RetrievalServiceSearchRequest(question=Question(query="zebra"))
            assert (await library.ask("Search", asked)).term_rarity == {"zebra": 1}


async def test_nobody_changes_what_they_may_not_read(opened):
    async with opened() as library:
        with acting_as(ADA):
            await library.send({"deal.txt": SECRET, "gone.txt": SECRET}, readers=only("user:ada"))
            await library.delete("gone.txt")
        with acting_as(BO):
            assert await library.put(**{"deal.txt": OPEN}) == ["failed"]
            job = await library.send({"deal.txt": SECRET}, replace=True)
            assert (job.documents[0].id, statuses(job)) == ("deal (2).txt", ["added"])
            for method, request in [
                ("DeleteDocument", pb.DeleteDocumentRequest(id="deal.txt")),
                ("DeleteDocument", pb.DeleteDocumentRequest(id="gone.txt", purge=True)),
                ("DeleteFiles", files.DeleteFilesRequest(path="deal.txt", purge=True)),
                ("PutReaders", files.PutReadersRequest(document_id="deal.txt")),
                ("PutReaders", files.PutReadersRequest(path="deal.txt")),
            ]:
                assert await library.tries(method, request) is NotFound, method
        assert await library.readers() == {"deal (2).txt": None, "deal.txt": ["user:ada"]}


async def test_readers_outlast_a_new_version_a_new_line_a_copy_and_a_move(opened):
    async with opened() as library:
        with acting_as(ADA):
            files = {"/a/x.txt": SECRET, "/l.jsonl": lines(one=SECRET), "deal.txt": SECRET}
            await library.send(files, readers=only("user:ada"))
            await library.send({**dict.fromkeys(files, OPEN), "/l.jsonl": lines(two=OPEN)})
            await library.send({"/b/x.txt": OPEN}, moves={"/b/x.txt": "/a/x.txt"})
            names = ["/b/x.txt", "deal (2).txt", "deal.txt", "two"]
            assert await library.readers() == {name: ["user:ada"] for name in names}
            assert statuses(await library.send({"/b/x.txt": OPEN}, readers=only())) == ["replaced"]
            assert await library.ids() == names[1:]
        with acting_as(BO):
            assert await library.found() == []


async def test_a_restricted_line_that_shifts_to_another_number_stays_restricted(opened):
    def numbered(*texts):
        return {"/l.jsonl": "\n".join(json.dumps({"text": text}) for text in texts)}

    async with opened() as library:
        await library.send(numbered(OPEN, SECRET))
        await library.set_readers(only("user:ada"), document_id="/l.jsonl#2")
        await library.send(numbered(OPEN, "A new fox.", SECRET))
        with acting_as(BO):
            assert await library.found() == [OPEN]


async def test_a_sender_who_is_no_reader_may_send_the_same_again_and_nothing_else(opened):
    async with opened() as library:
        with acting_as(BO):
            for text, status in ((SECRET, "added"), (SECRET, "unchanged"), (OPEN, "failed")):
                job = await library.send({"/deal.txt": text}, readers=only("user:ada"))
                assert statuses(job) == [status]
        assert await library.found() == [SECRET]


@pytest.mark.parametrize("sender", [ADA, BO], ids=["a reader", "someone else"])
async def test_a_restriction_is_not_undone_by_an_ingestion_under_way(opened, embedder, sender):
    async with opened() as library:
        await library.send({"deal.txt": OPEN})
        embedder.gate = Gate()
        with acting_as(sender):
            job = await library.send({"deal.txt": SECRET}, replace=True, background=True)
            await embedder.gate.reached.wait()
            with acting_as(ADMIN):
                await library.set_readers(only("user:ada"), document_id="deal.txt")
            embedder.gate.open()
            assert statuses(await library.job(job)) == ["replaced" if sender == ADA else "failed"]
        for call, seen in ((ADA, [SECRET if sender == ADA else OPEN]), (BO, [])):
            with acting_as(call):
                assert await library.found() == seen


async def test_a_change_that_never_reaches_the_index_fails_closed_and_is_finished_later(
    opened, monkeypatch
):
    async def fail(*_):
        raise Unavailable("The disk is full.")

    async with opened() as library:
        await library.send({"deal.txt": SECRET}, readers=only("user:bo"))
        monkeypatch.setattr(library.library.index, "add", fail)
        with pytest.raises(Unavailable):
            await library.set_readers(only("user:ada"), document_id="deal.txt")
        with acting_as(BO):
            assert await library.found() == []
    async with opened() as library:
        with acting_as(ADA):
            assert await library.found() == [SECRET]


async def test_a_path_and_a_job_are_shown_only_to_whoever_sent_them(opened):
    path = "/home/ada/diary/fox.txt"
    async with opened() as library:
        with acting_as(ADA):
            job = await library.send({path: OPEN, "/home/ada/l.jsonl": '{"text": "A fox."}'})
            assert await library.ids() == [path, "/home/ada/l.jsonl#1"]
        for call in (BO, ADMIN):
            with acting_as(call):
                passage = (await library.search()).results[0]
                shown = await all_that_is_shown(library, passage.id)
                shown += [
                    await library.ids(limit=1),
                    await library.ask("ListFiles", files.ListFilesRequest()),
                ]
                shown.append(await library.tries("GetJob", pb.GetJobRequest(id=job.id)))
                assert (shown[-1] is NotFound) == (call == BO)
                assert "/home" not in str(shown) and alias_of(path) in shown[-3]
                narrowed = Question(query="fox", filter={"document_ids": only(alias_of(path))})
                found = await library.ask(
                    "Search", pb.RetrievalServiceSearchRequest(question=narrowed)
                )
                assert [each.text for each in found.result.results] == [OPEN]


@pytest.mark.parametrize("reader", ["ada", "user:", "User:ada", "group: hr", "user:a\nb"])
async def test_a_reader_that_is_not_well_formed_is_refused(opened, reader):
    async with opened() as library:
        with pytest.raises(InvalidInput, match="user:NAME or group:NAME"):
            await library.send({"deal.txt": SECRET}, readers=only(reader))
        document = Document(text=SECRET, readers=only(reader))
        assert statuses(await library.ingest([pb.IngestRequest(document=document)])) == ["failed"]
