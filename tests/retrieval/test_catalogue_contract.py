"""What every catalogue must do. To add one, give it an entry in `STORES`."""

import asyncio
import uuid
from contextlib import AsyncExitStack, asynccontextmanager, closing
from dataclasses import replace

import pytest

from ponder.errors import FailedPrecondition, Unavailable
from ponder.settings import Settings
from ponder.v1.profiles_pb2 import Profile
from ponder.v1.runs_pb2 import RUN_STATUS_FAILED
from ponder_retrieval.catalogue import IndexRecord
from ponder_retrieval.catalogue.jobs import INTERRUPTED
from ponder_retrieval.catalogue.postgres import PostgresCatalogue
from ponder_retrieval.catalogue.records import PART_BYTES, Edition, File, Revision
from ponder_retrieval.catalogue.sqlite import SqliteCatalogue
from tests.support.catalogue import (
    ADMIN,
    NOTES,
    ORG,
    edition,
    finish,
    ids,
    leftovers,
    original,
    put,
    sizes,
    start,
    versions,
)

SMALL, LARGE = IndexRecord("small", 4), IndexRecord("large", 8)


def sqlite(request):
    path = request.getfixturevalue("tmp_path") / "catalogue.db"

    @asynccontextmanager
    async def connect(lease_seconds):
        with closing(SqliteCatalogue(path, lease_seconds)) as catalogue:
            yield catalogue

    return connect


def postgresql(request):
    settings = Settings(ponder_database_url=request.getfixturevalue("database_url"))

    @asynccontextmanager
    async def connect(lease_seconds):
        with closing(await PostgresCatalogue.open(settings, lease_seconds)) as catalogue:
            yield catalogue

    return connect


# Each makes an empty store, and returns a way to open it any number of times.
STORES = [sqlite, postgresql]


@pytest.fixture(params=STORES)
def store(request):
    return request.param(request)


@pytest.fixture
async def replica(store):
    async with AsyncExitStack() as opened:
        yield lambda lease_seconds=60: opened.enter_async_context(store(lease_seconds))


@pytest.fixture
async def catalogue(replica):
    return await replica()


async def test_documents_are_read_whole_and_listed_in_pages_without_their_text(catalogue):
    names = ["Z", "a", "a'; --%_", "b/é"]  # in order of code point, whatever the locale
    await put(catalogue, *(edition(name) for name in reversed(names)))

    assert await catalogue.document(ORG, NOTES, names[2]) == edition(names[2]).document
    first = await catalogue.documents(ORG, NOTES, [], "", 3)
    rest = await catalogue.documents(ORG, NOTES, [], first[-1].id, 3)
    assert [(d.id, d.document.text) for d in first + rest] == [(name, "") for name in names]
    assert await versions(catalogue, ["a", "missing"]) == {"a": ("v1", 2)}
    assert await sizes(catalogue) == [(NOTES, 4, 8)]


async def test_a_file_is_found_by_its_whole_name_in_any_folder_and_case(catalogue):
    names = ["/docs/Plan.md", "plan.md", "old-plan.md", "plan.md/x", "md"]
    await put(catalogue, *map(edition, names))
    assert [each.id for each in await catalogue.labels(ORG).called([NOTES], ["PLAN.md"])] == names[
        :2
    ]
    assert await catalogue.labels(ORG).called([NOTES], ["p%.md"]) == []
    assert await catalogue.labels("other").called([NOTES], ["plan.md"]) == []


async def test_passages_know_their_place(catalogue):
    long, other = edition("long", passages=5), edition("other", passages=1)
    await put(catalogue, long, other)
    first, second, third, fourth, _ = long.passages

    assert await catalogue.passages(ORG, [third.id, "missing"]) == [(third, False, "ada", None)]
    assert await catalogue.neighbours(ORG, second, 2) == [first, third, fourth]
    filed = await catalogue.passages_of(ORG, NOTES, ["long", "other"])
    opening = {each.passage.id for each in filed if each.opens_document}
    assert opening == {first.id, *ids(other)}


async def test_organisations_and_collections_stay_apart(catalogue):
    await put(catalogue, edition("a"))
    await put(catalogue, edition("a", "v2", collection="other"))
    await put(catalogue, edition("a", "v3"), organisation="rival")
    job = await start(catalogue)

    assert await catalogue.passages("rival", list(ids(edition("a")))) == []
    assert await catalogue.job("rival", job.id) is None
    assert await catalogue.being_indexed("rival") == set()
    assert await catalogue.delete_collection("rival", NOTES)
    assert await catalogue.delete(ADMIN, "other", ["a"])
    assert (await catalogue.document(ORG, NOTES, "a")).text == "a v1"
    assert await catalogue.being_indexed(ORG) == {NOTES}
    assert await catalogue.organisations() == [ORG]


async def test_a_new_version_appears_all_at_once_and_leaves_the_old_over(catalogue, replica):
    other, old, new = await replica(), edition("a"), edition("a", "v2", passages=3)
    await put(catalogue, old)
    job = await start(catalogue)

    await catalogue.reserve(ORG, job.id, [new])
    assert await other.passage_ids(ORG) == ids(old)
    assert await leftovers(other) == set()

    await catalogue.switch(ADMIN, job.id, [new], [])
    assert await other.passage_ids(ORG) == ids(new)
    assert await sizes(other) == [(NOTES, 1, 3)]
    assert await leftovers(other) == ids(old)


async def test_replicas_that_write_one_document_at_once_leave_one_version(catalogue, replica):
    replicas = [catalogue, await replica(), await replica()]
    written = [edition("a", f"v{n % 2}", passages=2 + n % 2) for n in range(9)]
    await asyncio.gather(*(put(replicas[n % 3], each) for n, each in enumerate(written)))

    current = await catalogue.passage_ids(ORG)
    assert current in [ids(each) for each in written]
    assert await sizes(catalogue) == [(NOTES, 1, len(current))]
    claims = await asyncio.gather(*map(leftovers, replicas))
    assert sorted(each for claim in claims for each in claim) == sorted(ids(*written) - current)


async def test_an_id_that_is_being_removed_from_the_index_is_not_used_again(catalogue):
    await put(catalogue, edition("a"))
    await catalogue.delete(ADMIN, NOTES, ["a"])
    being_removed = await leftovers(catalogue)
    await put(catalogue, edition("a"))
    current = await catalogue.passage_ids(ORG)
    assert len(current) == len(being_removed) == 2 and not current & being_removed


async def test_leftovers_have_one_claimant_until_released_or_abandoned(catalogue, replica):
    await put(catalogue, edition("a"))
    await catalogue.delete(ADMIN, NOTES, ["a"])
    left = ids(edition("a"))

    assert await leftovers(await replica(lease_seconds=0)) == left
    assert await leftovers(catalogue) == left
    assert await leftovers(catalogue) == set()
    await catalogue.release_leftovers(ORG, list(left), removed=False)
    assert not await catalogue.is_settled(ORG, NOTES, ["a"])
    assert await leftovers(catalogue) == left
    await catalogue.release_leftovers(ORG, list(left), removed=True)
    assert await catalogue.is_settled(ORG, NOTES, None)


async def test_a_deletion_bars_a_document_from_running_jobs_only(catalogue, replica):
    other, job = await replica(), await start(catalogue)
    early, late, kept = edition("early"), edition("late"), edition("kept")

    assert await other.delete(ADMIN, NOTES, ["early"])
    assert await catalogue.reserve(ORG, job.id, [early, late, kept]) == [late, kept]
    assert await other.delete(ADMIN, NOTES, ["late"])
    assert await leftovers(other) == set()  # The job may be writing them.
    assert (await catalogue.switch(ADMIN, job.id, [late, kept], [])).deleted == {"early", "late"}
    assert await catalogue.passage_ids(ORG) == ids(kept)
    assert await leftovers(other) == ids(late)

    await put(other, edition("late", "v2"))
    assert await sizes(catalogue) == [(NOTES, 2, 4)]


async def test_a_deletion_is_remembered_through_a_scrub(catalogue):
    await put(catalogue, edition("a"), edition("b"))
    assert not await catalogue.delete(ADMIN, NOTES, ["missing"])
    assert not await catalogue.deleted(ORG, NOTES, None)
    assert [await catalogue.delete(ADMIN, NOTES, ["a"]) for _ in range(2)] == [True, False]
    await catalogue.scrub()
    remembered = [bool(await catalogue.deleted(ORG, NOTES, name)) for name in ("a", "b", None)]
    assert remembered == [True, False, True]
    assert await sizes(catalogue) == [(NOTES, 1, 2)]


async def test_deleting_a_collection_takes_its_profile_and_fails_its_jobs(catalogue, replica):
    await put(catalogue, edition("a"))
    await catalogue.put_profile(ORG, Profile(collection=NOTES))
    job, arriving = await start(catalogue), edition("b")
    await catalogue.reserve(ORG, job.id, [arriving])

    assert await (await replica()).delete_collection(ORG, NOTES)

    with pytest.raises(FailedPrecondition, match="collection was deleted"):
        await catalogue.switch(ADMIN, job.id, [arriving], [])
    assert await leftovers(catalogue) == ids(edition("a"))
    await finish(catalogue, job)
    assert (await catalogue.job(ORG, job.id))[0].status == RUN_STATUS_FAILED
    assert await leftovers(catalogue) == ids(arriving)
    assert await sizes(catalogue) == await catalogue.profiles(ORG, [NOTES]) == []


async def test_a_profile_is_replaced_and_taken_away(catalogue):
    await put(catalogue, edition("a"))
    for description in ("Old.", "New."):
        await catalogue.put_profile(ORG, Profile(collection=NOTES, description=description))
    assert [p.description for p in await catalogue.profiles(ORG, [NOTES, "other"])] == ["New."]
    await catalogue.delete_profile(ORG, NOTES)
    assert await catalogue.profiles(ORG, [NOTES]) == []


async def test_any_replica_reads_a_job(catalogue, replica):
    other, job = await replica(), await start(catalogue)
    job.done = 3
    await catalogue.save_job(ORG, job)
    assert await other.job(ORG, job.id) == (job, "ada")
    assert await other.being_indexed(ORG) == {NOTES}
    await finish(catalogue, job)
    assert await other.job(ORG, job.id) == (job, "ada")
    assert await other.being_indexed(ORG) == set()


async def test_a_job_whose_lease_ran_out_has_failed_and_cannot_switch(catalogue, replica):
    stalled, arriving = await replica(lease_seconds=0), edition("a")
    job = await start(stalled)
    await stalled.reserve(ORG, job.id, [arriving])

    seen, _ = await catalogue.job(ORG, job.id)
    assert (seen.error, seen.files[0].status) == (INTERRUPTED, RUN_STATUS_FAILED)
    assert await catalogue.being_indexed(ORG) == set()
    assert await leftovers(catalogue) == ids(arriving)
    await catalogue.save_job(ORG, job)
    with pytest.raises(Unavailable, match="cut off"):
        await stalled.switch(ADMIN, job.id, [arriving], [])
    assert await catalogue.passage_ids(ORG) == set()


async def test_a_file_drops_what_it_lost_and_is_known_while_it_is_intact(catalogue):
    lines = [edition(name, file="f") for name in "abc"]
    await put(catalogue, *lines, files=[File("f", "first", dict.fromkeys("abc", "v1"), {})])
    await put(catalogue, files=[File("f", "second", dict.fromkeys("ab", "v1"), {})])

    digest, held = await catalogue.file(ORG, NOTES, "f")
    assert (digest, [d.id for d in held]) == ("second", ["a", "b"])
    assert await catalogue.deleted(ORG, NOTES, "c")
    await catalogue.delete(ADMIN, NOTES, ["b"])
    assert (await catalogue.file(ORG, NOTES, "f"))[0] is None


async def test_an_original_goes_with_its_document_and_is_never_mixed_with_the_next(catalogue):
    async def save(version, content):
        file = File("f", version, {"f": version}, {"f": content})
        await put(catalogue, edition("f", version, file="f"), files=[file])

    content = b"\0\xff" * PART_BYTES + b"end"
    await save("v1", content)
    assert await original(catalogue, "f") == content

    download = catalogue.original(ORG, NOTES, "f")
    assert (await anext(download)).size == len(content)
    await save("v2", content[::-1])
    with pytest.raises(Unavailable, match="replaced"):
        await anext(download)
    await catalogue.delete(ADMIN, NOTES, ["f"])
    assert await original(catalogue, "f") == b""


async def test_the_embedder_changes_freely_only_while_there_are_no_passages(catalogue, replica):
    assert await catalogue.claim_index(SMALL) == SMALL
    in_use = await catalogue.claim_index(LARGE)
    assert in_use == SMALL.followed_by(LARGE)
    await put(catalogue, edition("a"))
    assert await (await replica()).claim_index(SMALL) == in_use


async def test_the_totals_for_each_list_of_readers_follow_every_change(catalogue):
    async def totals():
        parts = await catalogue.restricted_parts(ORG)
        return {readers: (part.document_count, part.passage_count) for readers, part in parts}

    ada, many = ("user:ada",), tuple(f"user:{uuid.uuid4()}" for _ in range(200))
    await put(catalogue, *(replace(edition(name), readers=ada) for name in "abc"), edition("d"))
    assert await totals() == {ada: (3, 6)}
    await catalogue.put_readers(ORG, NOTES, ["c", "d"], many)
    await put(catalogue, edition("a", "v2", 5))
    assert await totals() == {ada: (2, 7), many: (2, 4)}
    job, held = await start(catalogue), await catalogue.by_id(ORG, NOTES, ["b"])
    await catalogue.revise(ORG, job.id, [Revision(held["b"], edition("b", "again", 1))])
    await catalogue.delete(ADMIN, NOTES, ["c"])
    await catalogue.put_readers(ORG, NOTES, ["d"], None)
    assert await totals() == {ada: (2, 6)}
    await catalogue.stage(ORG, [edition(name, "next", 4) for name in "abd"])
    await catalogue.adopt_stage(SMALL)
    assert await totals() == {ada: (2, 8)}
    await catalogue.delete_collection(ORG, NOTES)
    assert await totals() == {}


async def test_staged_passages_are_adopted_together_or_not_at_all(catalogue):
    await catalogue.claim_index(SMALL)
    await put(catalogue, edition("a"), edition("b"))
    staged, following = [edition(name, "next", 3) for name in "ab"], SMALL.followed_by(LARGE)
    await catalogue.stage(ORG, staged)
    await put(catalogue, edition("b", "v2"))

    with pytest.raises(FailedPrecondition, match="changed during"):
        await catalogue.adopt_stage(following)
    assert await catalogue.claim_index(LARGE) == SMALL
    assert await sizes(catalogue) == [(NOTES, 2, 4)]

    await catalogue.clear_stage()
    await catalogue.stage(ORG, staged)
    await catalogue.adopt_stage(following)
    assert await catalogue.claim_index(SMALL) == following
    assert await catalogue.passage_ids(ORG) == ids(*staged)
    assert await versions(catalogue, ["a"]) == {"a": ("v1", 3)}
    assert await sizes(catalogue) == [(NOTES, 2, 6)]


@pytest.mark.parametrize(
    "odd", ["a\0b", "".join(map(chr, range(0x20000, 0x21000)))], ids=["with a NUL", "very long"]
)
async def test_any_id_stands_for_one_document(catalogue, odd):
    names, file = [odd, odd[:-1] + "c", "a"], File(odd, "digest", {odd: "v1"}, {odd: b"bytes"})
    written = [Edition(edition(n).document, "v1", [], n) for n in names]
    await put(catalogue, *written, files=[file])

    listed = []
    while page := await catalogue.documents(ORG, NOTES, [], listed[-1] if listed else "", 1):
        listed.append(page[0].id)
    assert sorted(listed) == sorted(names)
    assert list(await versions(catalogue, [odd])) == [odd]
    assert (await catalogue.file(ORG, NOTES, odd))[0] == "digest"
    assert await original(catalogue, odd) == b"bytes"
    assert await catalogue.passages(ORG, [odd]) == [] and await catalogue.job(ORG, odd) is None

    job = await start(catalogue)
    assert await catalogue.delete(ADMIN, NOTES, [odd])
    assert odd in (await catalogue.switch(ADMIN, job.id, written[:1], [])).deleted
    assert set(await versions(catalogue, names)) == set(names[1:])


async def test_what_the_index_holds_unbeknown_becomes_a_leftover(catalogue):
    await put(catalogue, edition("a"))
    await catalogue.reserve(ORG, (await start(catalogue)).id, [edition("b")])
    await catalogue.note_strays(ORG, ["stray", *ids(edition("a"), edition("b"))])
    assert await catalogue.untidy() == [ORG]
    assert await leftovers(catalogue) == {"stray"}


async def test_an_erased_organisations_job_cannot_bring_it_back(catalogue, replica):
    await put(catalogue, edition("a"))
    await put(catalogue, edition("a"), organisation="rival")
    other, job = await replica(), await start(catalogue)

    await other.delete_everything(ORG)
    await other.forget_jobs(ORG)

    await catalogue.save_job(ORG, job)
    with pytest.raises(FailedPrecondition, match="erased"):
        await catalogue.reserve(ORG, job.id, [edition("b")])
    assert await catalogue.job(ORG, job.id) is None
    assert not await catalogue.deleted(ORG, NOTES, None)
    assert await catalogue.organisations() == ["rival"]
    assert await leftovers(catalogue) == ids(edition("a"))


async def test_a_replica_whose_index_was_replaced_may_not_write(catalogue, replica):
    await catalogue.claim_index(SMALL)
    job = await start(catalogue)
    await catalogue.reserve(ORG, job.id, [edition("a")])
    await catalogue.check()
    await (await replica()).claim_index(LARGE)
    for refused in (catalogue.check(), catalogue.switch(ADMIN, job.id, [edition("a")], [])):
        with pytest.raises(Unavailable, match="Restart this one"):
            await refused
