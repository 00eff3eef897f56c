"""A real server that is killed, or runs out of disk, loses nothing that it has acknowledged."""

import random
import resource
import sqlite3
import threading
from contextlib import closing, suppress
from itertools import count

import httpx2
import pytest

from tests.support.http import problem
from tests.support.processes import Server
from tests.support.waiting import wait_until

NAMES = [f"note{number}.md" for number in range(4)]
SECTIONS = 3
KILLS = 2


def text_of(version):
    """Each section is a passage, so a document that is half there shows."""
    section = "# Part {}\n\nThe ledger holds edition {} of these accounts, as the clerk wrote them."
    return "\n\n".join(section.format(part, version) for part in range(SECTIONS))


class Ledger:
    """Rewrites a few files in turn, and knows what the server owes it."""

    def __init__(self):
        self.acknowledged, self.writes = {}, 0
        self._in_doubt, self._versions = {}, count()

    def write(self, http):
        version = next(self._versions)
        name = NAMES[version % len(NAMES)]
        self._in_doubt[name] = text_of(version)
        reply = http.post("/api/documents?replace=true", files={"files": (name, text_of(version))})
        if reply.is_success:
            self.acknowledged[name] = self._in_doubt.pop(name)
            self.writes += 1
        return reply

    def write_until_cut_off(self, http):
        with suppress(httpx2.TransportError):
            while self.write(http).is_success:
                pass

    def check(self, http, *, tolerated=()):
        listed = [d["id"] for d in http.get("/api/documents").json()["documents"]]
        held = {name: http.get(f"/api/documents/{name}").json()["text"] for name in listed}
        for name in NAMES:
            owed = self.acknowledged.get(name)
            assert held.get(name) in (owed, self._in_doubt.pop(name, owed))
        self.acknowledged = held
        assert {name: http.get(f"/api/documents/{name}/file").text for name in held} == held
        for mode in ("keyword", "standard"):
            reply = http.post("/api/search", json={"query": "ledger", "mode": mode, "limit": 100})
            found = reply.raise_for_status().json()
            assert found["count"] == SECTIONS * len(held)
            assert set(found["degraded"]) <= set(tolerated)
            for passage in found["results"]:
                text = held[passage["documentId"]]
                assert passage["text"] == text[passage["start"] : passage["end"]]


def test_a_server_killed_while_it_writes_keeps_what_it_acknowledged(tmp_path):
    ledger, moments, job = Ledger(), random.Random(5), None
    for kills in range(KILLS + 1):
        with Server(tmp_path / "data") as server, server.http() as http:
            if job:
                ledger.check(http)
                assert "cut off" in http.get(job).json()["error"]["message"]
                assert "Embedding them again" not in server.output
                with closing(sqlite3.connect(server.data / "library/index/vectors.db")) as index:
                    [(entries,)] = index.execute("SELECT count(*) FROM vectors")
                collections = http.get("/api/collections").json()["collections"]
                assert entries == sum(each["passageCount"] for each in collections), server.output
            if kills == KILLS:
                break
            enough = ledger.writes + len(NAMES)
            writer = threading.Thread(target=ledger.write_until_cut_off, args=[http])
            writer.start()
            wait_until(lambda enough=enough: ledger.writes >= enough, "some writes")
            bulk = [{"text": f"Entry {number} of round {kills}."} for number in range(4000)]
            job = http.post(
                "/api/documents?background=true", json={"collection": "bulk", "documents": bulk}
            ).headers["location"]
            writer.join(moments.uniform(0, 0.1))
            server.kill()
            writer.join()


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="Only Linux limits another process.")
def test_a_full_disk_fails_the_write_and_nothing_else(tmp_path):
    """The kernel refuses writes past a size, so each limit stops a different store first."""
    ledger = Ledger()
    with Server(tmp_path / "data") as server, server.http() as http:
        _, most = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
        for room in (0, 10_000, 30_000, 50_000, 70_000, 90_000):
            ledger.write(http).raise_for_status()
            largest = max(log.stat().st_size for log in server.data.rglob("*-wal"))
            resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (largest + room, most))
            replies = (ledger.write(http) for _ in range(5))
            refusal = next(reply for reply in replies if not reply.is_success)
            assert "Make room on the disk" in problem(refusal, 503)["detail"]
            # There may be no room even to record that the job has ended.
            ledger.check(http, tolerated=["index:incomplete"])
            resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (most, most))
        ledger.write(http).raise_for_status()
        ledger.check(http)
        assert "Traceback" not in server.output, server.output
