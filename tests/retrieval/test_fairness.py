"""A small upload waits for a piece of a large one, wherever they meet, and not for all of it."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from ponder.calls import Call, acting_as
from ponder.models.queue import InferenceQueue, Priority
from ponder.shares import Asker
from ponder.turns import LockInTurn, Turns, taking_turns_as
from ponder.v1.runs_pb2 import RUN_STATUS_COMPLETED
from ponder_retrieval.ingesting import files
from tests.support.retrieval import Gate
from tests.support.waiting import IN_PROCESS_PATIENCE_SECONDS, until, wait_until


def test_organisations_take_turns_then_their_users_and_then_each_users_jobs():
    turns = Turns()
    for job in ("acme ada a", "acme ada b", "acme bo c", "other cy d"):
        *sender, name = job.split()
        with taking_turns_as(Asker(*sender), name):
            for number in "123":
                turns.add(name + number)
    assert " ".join(turns.take() for _ in range(12)) == "a1 d1 c1 d2 b1 d3 c2 a2 c3 b2 a3 b3"
    assert not turns


async def test_a_small_jobs_passages_are_embedded_between_a_large_ones(
    opened, embedder, monkeypatch
):
    monkeypatch.setattr("ponder.models.queue._MAX_WORKERS", 1)
    real, order, queued = embedder._real, [], threading.Event()
    embed = real._embed

    def noting(text):
        queued.wait(IN_PROCESS_PATIENCE_SECONDS)
        order.append("small" in text)
        return embed(text)

    with closing(InferenceQueue()) as queue:
        monkeypatch.setattr(real, "_queue", queue)
        monkeypatch.setattr(real, "_embed", noting)
        async with opened() as library:
            large = {f"{number}.txt": f"Fox {number}." for number in range(8)}
            jobs = [await library.send(large, background=True)]
            await until(lambda: len(embedder.embedded) == 8)
            jobs.append(await library.send({"note.txt": "A small fox."}, background=True))
            await until(lambda: len(embedder.embedded) == 9)
            queued.set()
            for job in jobs:
                await library.job(job)
    assert order.index(True) <= 2


async def test_files_that_are_slow_to_read_take_no_thread_from_uploads_or_searches(
    opened, monkeypatch
):
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(2))
    read_file, begun, released = files.read_file, [], threading.Event()

    def slowly(name, *more):
        if name.startswith("slow"):
            begun.append(name)
            released.wait(IN_PROCESS_PATIENCE_SECONDS)
        return read_file(name, *more)

    monkeypatch.setattr(files, "read_file", slowly)
    async with opened() as library:
        slow = [await library.send({f"slow{n}.txt": "A fox."}, background=True) for n in range(2)]
        await until(lambda: len(begun) == 2)
        await library.send({"note.txt": "A small fox."})
        found = await library.found()
        released.set()
        assert found == ["A small fox."]
        assert {(await library.job(job)).status for job in slow} == {RUN_STATUS_COMPLETED}


async def test_an_upload_does_not_wait_while_others_documents_get_new_readers(opened, monkeypatch):
    async with opened() as library:
        await library.put(old="The fox.")
        gate, passages_of = Gate(), library.library.catalogue.passages_of

        async def held(*place):
            await gate()
            return await passages_of(*place)

        monkeypatch.setattr(library.library.catalogue, "passages_of", held)
        retagging = asyncio.create_task(library.set_readers({"values": []}, document_id="old"))
        await gate.reached.wait()
        with acting_as(Call("acme", "bo")):
            assert await library.put(new="A small fox.") == ["added"]
        assert not retagging.done()
        gate.open()
        await retagging


def test_a_reader_of_many_pages_lets_another_in_after_one():
    lock, order = LockInTurn(), []

    def read(page):
        with lock:
            order.append(page)

    with ThreadPoolExecutor(1) as another:
        with lock:
            another.submit(read, "short")
            wait_until(lambda: lock._waiting, "the other reader")
        read("long")
    assert order == ["short", "long"]


async def test_a_step_of_a_transcription_does_not_wait_for_an_ingestion(monkeypatch):
    monkeypatch.setattr("ponder.models.queue._LONGEST_WAIT_SECONDS", 10**6)
    heard = threading.Event()
    with closing(InferenceQueue()) as queue:
        ingesting = queue.map(heard.wait, [IN_PROCESS_PATIENCE_SECONDS], Priority.INGESTION)
        assert await asyncio.gather(ingesting, queue.in_a_lull(heard.set)) == [[True], None]
