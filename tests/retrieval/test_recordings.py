"""Recordings in the library: transcribed once, as a job, and kept like any other file."""

import asyncio
from contextlib import asynccontextmanager
from functools import partial

import pytest

from ponder.calls import acting_as
from ponder.errors import NotFound, Unavailable
from ponder.providers.failures import ProviderError, Reason
from ponder.v1 import retrieval_pb2 as pb
from ponder.v1 import viewing_pb2 as viewing
from ponder.v1.documents_pb2 import SOURCE_TYPE_TRANSCRIPT
from ponder.v1.runs_pb2 import RUN_STATUS_CANCELLED, RUN_STATUS_COMPLETED
from ponder_retrieval.catalogue.recordings import Recordings
from ponder_retrieval.ingesting import transcribing
from tests.support.retrieval import ADA, BO, Gate, open_retrieval, statuses
from tests.support.speech import encoded, launch_meeting, music, silence, spoken
from tests.support.waiting import IN_PROCESS_PATIENCE_SECONDS, until

NOTE = [("Ada", "That is too early. We decided to launch on the fourth of May.")]
_REMEMBERED = {}


class WatchedTranscriber:
    """The real one, which hears the same sound only once for all these tests."""

    lanes = 1

    def __init__(self, real):
        self._real, self.windows, self.terms, self.gate = real, [], [], None

    async def hear(self, window, hints):
        if self.gate:
            await self.gate()
        self.windows.append(window.end_ms)
        self.terms = hints.terms
        if (key := window.samples.tobytes()) not in _REMEMBERED:
            _REMEMBERED[key] = await self._real.hear(window, hints)
        return _REMEMBERED[key]


@pytest.fixture
async def ears(models):
    return WatchedTranscriber(await models.transcriber())


@pytest.fixture(scope="module")
def note():
    return spoken(NOTE)


@pytest.fixture(scope="module")
def long_talk():
    """Two windows."""
    return encoded(launch_meeting().samples, times=2)


@pytest.fixture
def opened(tmp_path, models, embedder, ears):
    async def transcriber():
        return ears

    return partial(open_retrieval, tmp_path, models, embedder, transcriber=transcriber)


@pytest.fixture
def on_postgres(opened, database_url):
    """For what other tests here show on SQLite."""
    return partial(opened, ponder_database_url=database_url)


@pytest.fixture(params=["opened", "on_postgres"])
def either_store(request, opened):
    return request.getfixturevalue(request.param)


async def document(library, name):
    return (await library.ask("GetDocument", pb.GetDocumentRequest(id=name))).document


async def played(library, name, **within):
    parts = await library.ask("GetRecording", viewing.GetRecordingRequest(id=name, **within))
    return b"".join(part.content for part in parts)


async def rows(library):
    read = partial(library.library.catalogue._read, "acme")
    tables = ("recordings", "recording_parts", "stretches", "awaited")
    return [(await read(f"SELECT count(*) FROM {t} WHERE organisation = $1"))[0][0] for t in tables]


def has_traces(folder, talk):
    kept = b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())
    return b" budget" in kept or talk[100_000:100_040] in kept


@asynccontextmanager
async def half_way(library, ears, files):
    ears.gate = gate = Gate(passes=1)
    job = await library.send(files, background=True)
    yield await library.job(job, until=lambda job: job.files[-1].transcribed_ms)
    ears.gate = None
    gate.open()


async def test_a_recording_is_a_transcript_that_is_heard_only_once(either_store, ears, monkeypatch):
    meeting = launch_meeting()
    content = meeting.file() + bytes(2**20)  # In two parts.
    async with either_store() as library:
        await library.put(glossary="Names.")
        glossary = [{"phrases": ["the product"], "terms": ["Zephyrix"]}]
        await library.ask("PutProfile", pb.PutProfileRequest(profile={"glossary": glossary}))
        assert statuses(await library.send({"/a/2026-03-03 Launch.wav": content})) == ["added"]
        heard = await document(library, "/a/2026-03-03 Launch.wav")

        assert statuses(await library.send({heard.id: content})) == ["unchanged"]
        moved = await library.send({"/b/Launch.wav": content}, moves={"/b/Launch.wav": heard.id})
        assert statuses(moved) == ["moved"]
        assert await played(library, "/b/Launch.wav") == content
        assert await played(library, heard.id, start=2**20 - 5, end=-3) == content[2**20 - 5 : -3]
        original = await library.ask("GetOriginal", pb.GetOriginalRequest(id="/b/Launch.wav"))
        assert b"".join(part.content for part in original) == content

    for module in ("catalogue.documents", "catalogue.sql"):
        monkeypatch.setattr(f"ponder_retrieval.{module}.READING", 10**6)
    async with either_store() as library, asyncio.timeout(IN_PROCESS_PATIENCE_SECONDS):
        while await library.library.catalogue.awaiting_rereading():  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        assert (await document(library, "/b/Launch.wav")).text == heard.text
        await library.delete("/b/Launch.wav")
        assert await rows(library) == [0, 0, 0, 0]

    assert len(ears.windows) == 1 and ears.terms == ["Zephyrix"]
    assert (heard.source_type, heard.date) == (SOURCE_TYPE_TRANSCRIPT, "2026-03-03")
    assert (heard.recording.media_type, heard.recording.size) == ("audio/wav", len(content))
    assert not any(block.speaker for block in heard.outline.blocks.values)
    times = {cue.start: cue.start_ms for cue in heard.cues.values}
    starts = [times[block.start] for block in heard.outline.blocks.values]
    assert starts == pytest.approx([line.start_ms for line in meeting.lines], abs=300)
    assert heard.text.index("We decided") in times


async def test_a_job_that_is_cut_off_carries_on_by_itself(either_store, ears, long_talk):
    async with either_store() as library:
        ears.gate = Gate(passes=1)
        job = await library.send({"a.md": "A fox.", "talk.wav": long_talk}, background=True)
        stopped = await library.job(job, until=lambda job: job.files[1].transcribed_ms)
        assert (stopped.done, stopped.total, list(stopped.documents)) == (1, 2, [])
        assert stopped.files[1].transcribed_ms < stopped.files[1].duration_ms
        assert await library.put(small="It does not wait.") == ["added"]
    ears.gate = None
    async with either_store() as library:
        job = await library.job(stopped)
        assert (job.status, statuses(job)) == (RUN_STATUS_COMPLETED, ["added", "added"])
        assert (await document(library, "talk.wav")).text.count("Good morning") == 2
    assert len(ears.windows) == len(set(ears.windows)) == 2


async def test_a_cancelled_recording_goes_and_carries_on_if_it_comes_again(
    on_postgres, ears, long_talk
):
    async with on_postgres() as library:
        with acting_as(ADA):
            async with half_way(library, ears, {"a.md": "A fox.", "talk.wav": long_talk}) as job:
                with acting_as(BO):
                    assert (
                        await library.tries("CancelJob", pb.CancelJobRequest(id=job.id)) is NotFound
                    )
                job = (await library.ask("CancelJob", pb.CancelJobRequest(id=job.id))).job
            assert (job.status, statuses(job)) == (RUN_STATUS_CANCELLED, ["added"])
            assert await library.ids() == ["a.md"]

            assert statuses(await library.send({"talk.wav": long_talk})) == ["added"]
        assert len(ears.windows) == len(set(ears.windows)) == 2
        await library.ask("DeleteOrganisation", pb.RetrievalServiceDeleteOrganisationRequest())
        assert await rows(library) == [0, 0, 0, 0]


@pytest.mark.parametrize("cancelled", [False, True])
async def test_a_purge_leaves_nothing_of_one_that_is_half_heard(
    opened, ears, long_talk, tmp_path, cancelled
):
    async with opened() as library:
        async with half_way(library, ears, {"talk.wav": long_talk}) as job:
            if cancelled:
                await library.ask("CancelJob", pb.CancelJobRequest(id=job.id))
            await library.delete("talk.wav", purge=True)
        assert statuses(await library.job(job)) == ([] if cancelled else ["deleted"])
        assert await rows(library) == [0, 0, 0, 0]
    assert not has_traces(tmp_path, long_talk)


async def test_one_that_is_sent_again_meanwhile_is_still_heard_once(opened, ears, long_talk):
    async with opened() as library:
        async with half_way(library, ears, {"talk.wav": long_talk}) as first:
            second = await library.send({"talk.wav": long_talk}, background=True)
            await library.job(second, until=lambda job: job.files[0].transcribed_ms)
        assert [statuses(await library.job(job)) for job in (first, second)] == [["added"]] * 2
        assert await library.ids() == ["talk.wav"] and len(ears.windows) == 2


async def test_a_replacement_takes_nothing_away_until_it_is_whole(
    on_postgres, ears, note, long_talk
):
    async with on_postgres() as library:
        await library.send({"/talk.wav": note.file()})
        before = await document(library, "/talk.wav")
        async with half_way(library, ears, {"a.md": "A fox.", "/talk.wav": long_talk}) as job:
            assert await document(library, "/talk.wav") == before
            assert "a.md" in await library.ids()
            await library.ask("CancelJob", pb.CancelJobRequest(id=job.id))
        assert await document(library, "/talk.wav") == before
        assert await played(library, "/talk.wav") == note.file()

        assert statuses(await library.send({"/talk.wav": long_talk})) == ["replaced"]
        assert (await document(library, "/talk.wav")).text.count("Good morning") == 2
        assert (await rows(library))[0] == 1
    assert len(ears.windows) == len(set(ears.windows)) == 3


async def test_a_replacement_that_fails_or_is_purged_half_way_leaves_nothing(
    opened, ears, note, long_talk, tmp_path
):
    async def refuse():
        if len(ears.windows) > 1:
            raise ProviderError(Reason.UNAVAILABLE, "The provider is down.")

    async with opened() as library:
        await library.send({"/talk.wav": note.file()})
        ears.gate = refuse
        [outcome] = (await library.send({"/talk.wav": long_talk})).documents
        assert "is down. Its earlier version stays" in outcome.error
        assert "too early" in (await library.found())[0] and (await rows(library))[0] == 1

        async with half_way(library, ears, {"/talk.wav": long_talk}) as job:
            await library.delete("/talk.wav", purge=True)
        assert statuses(await library.job(job)) == ["failed"]
        assert await rows(library) == [0, 0, 0, 0]
    assert not has_traces(tmp_path, long_talk)


@pytest.mark.parametrize("uploads", ["vtt wav", "wav+vtt", "vtt+wav", "wav vtt"])
async def test_captions_are_used_instead_in_whatever_order_they_come(opened, ears, note, uploads):
    files = {"wav": ("talk.wav", note.file()), "vtt": ("talk.en.vtt", note.captions())}
    async with opened() as library:
        for upload in uploads.split():
            await library.send([files[each] for each in upload.split("+")])
        again = await library.send(files.values())

        assert statuses(again) == ["unchanged"] * 2 and again.documents[0].captions == "talk.en.vtt"
        assert len(ears.windows) == (uploads == "wav vtt")
        assert await library.found() == [f"Ada: {NOTE[0][1]}"]
        captions, recording = await library.listed()
        assert captions.recording.document_id == "talk.wav"
        assert recording.recording.captions_id == "talk.en.vtt"
        assert await played(library, "talk.en.vtt") == note.file()

        await library.delete("talk.en.vtt")
        assert statuses(await library.send([files["wav"]])) == ["added"]
        assert "too early" in (await library.found())[0] and len(ears.windows) == 1


async def test_captions_of_another_meeting_do_not_play_a_namesake(opened, note):
    def captions(last):
        return f"WEBVTT\n\n00:00.000 --> {last}.000\n<v Bo>We sail at noon.\n"

    async def is_linked(text, **terms):
        await library.send({"/b.vtt": text}, **terms)
        return (await document(library, "/b.vtt")).HasField("recording")

    async with opened() as library:
        await library.send({"a.wav": note.file()})
        await library.send({"a.vtt": captions("30:00")})
        assert "too early" in (await document(library, "a.wav")).text
        assert (
            await library.tries("GetRecording", viewing.GetRecordingRequest(id="a.vtt")) is NotFound
        )

        files = {"/b.vtt": captions("01:25"), "/b.flac": encoded(silence(90), "flac")}
        await library.send(files, date="2026-03-03")
        assert await is_linked(captions("01:20"))
        assert not await is_linked(captions("00:20"))
        assert await is_linked(captions("00:20"), date="2026-03-03")
        for day in ("2026-02-24", "2026-03-10"):
            assert not await is_linked(captions("01:25"), date=day)


async def test_an_outsiders_captions_do_not_displace_a_private_transcript(opened, note):
    async with opened() as library:
        with acting_as(ADA):
            await library.send({"a.wav": note.file()}, readers={"values": ["user:ada"]})
        with acting_as(BO):
            await library.send({"a.vtt": note.captions().replace("too early", "fine")})
        with acting_as(ADA):
            assert "too early" in (await document(library, "a.wav")).text


async def test_a_link_shows_and_hides_nothing_from_those_who_may_read_only_one(opened, note):
    only_ada = {"values": ["user:ada"]}
    async with opened() as library:
        with acting_as(ADA):
            await library.send({"a.wav": note.file(), "b.vtt": note.captions()}, readers=only_ada)
            await library.send({"a.vtt": note.captions(), "b.wav": note.file()})
            assert await played(library, "a.vtt")
        with acting_as(BO):
            assert not (await document(library, "a.vtt")).HasField("recording")
            for name in ("a.vtt", "a.wav", "b.vtt"):
                assert (
                    await library.tries("GetRecording", viewing.GetRecordingRequest(id=name))
                    is NotFound
                )
            assert "too early" in (await document(library, "b.wav")).text


async def test_one_that_gives_no_words_fails_alone_and_loses_nothing(opened, note):
    tune = encoded(music(3))
    async with opened() as library:
        job = await library.send({"tune.wav": tune, "torn.m4a": b"torn", "/talk.wav": note.file()})
        assert statuses(job) == ["failed", "failed", "added"]
        assert "no speech" in job.documents[0].error and "broken" in job.documents[1].error

        [replaced] = (await library.send({"/talk.wav": tune})).documents
        assert "no speech" in replaced.error and "stays indexed" in replaced.error
        assert await library.ids() == ["/talk.wav"] and (await rows(library))[0] == 1
        assert await played(library, "/talk.wav") == note.file()


async def test_a_model_that_cannot_be_had_fails_only_the_recording(opened, note):
    async def missing():
        raise Unavailable("Cannot download the model.")

    async with opened(transcriber=missing) as library:
        job = await library.send({"talk.wav": note.file(), "a.md": "A fox."})
        assert statuses(job) == ["failed", "added"] and "download" in job.documents[0].error
        assert await library.ids() == ["a.md"]


async def test_a_long_recording_makes_way_for_one_that_waits(
    opened, ears, long_talk, note, monkeypatch
):
    monkeypatch.setattr(transcribing, "_HEARD_AT_ONCE", 1)
    monkeypatch.setattr(transcribing, "_WINDOWS_IN_A_TURN", 1)
    ears.gate = gate = Gate()
    async with opened() as library:
        shared, order = library.service._jobs._ears, []
        add_heard = Recordings.add_heard

        async def noting(self, job_id, *more):
            order.append(job_id)
            return await add_heard(self, job_id, *more)

        monkeypatch.setattr(Recordings, "add_heard", noting)
        long = await library.send({"talk.mp3": long_talk}, background=True)
        await gate.reached.wait()
        short = await library.send({"note.mp3": note.file()}, background=True)
        await until(lambda: shared.wanted == 2)
        gate.open()
        assert {(await library.job(job)).status for job in (long, short)} == {RUN_STATUS_COMPLETED}
    assert order[:2] == [long.id, short.id]
