"""A small library with one of everything, and its stores as SQL text."""

import asyncio
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import asyncpg
import pytest

from ponder.v1.documents_pb2 import Passage
from ponder_retrieval.catalogue.records import Filed
from ponder_retrieval.library.entries import entry_of
from tests.support import harbour
from tests.support.processes import Server

HERE = Path(__file__).parent
RELEASES = sorted(HERE.glob("[0-9]*/"))
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)

KEY, ADMIN, COLLEAGUE = "a-key", "bos-key", "cys-key"
SOURCE_KEY = "the-key-that-seals-the-samples-credentials"
# By the name of its dump, each file under PONDER_DATA.
EMBEDDED = {
    "catalogue": "library/catalogue.db",
    "vectors": "library/index/vectors.db",
    "runs": "runs.sqlite",
}
MANAGER, *ROOMS = harbour.DOCUMENTS
NOTE = {**MANAGER, "title": "Notices", "metadata": {"year": 1931, "kind": "notice"}}
CALL = "WEBVTT\n\n00:14:05.000 --> 00:14:09.000\nBo Ek: Dredging at Vardø will cost 40,000 euros.\n"
PROFILE = {"description": "Calls", "glossary": [{"phrases": ["digging"], "terms": ["dredging"]}]}
FOLLOW_UP = "Where is she from?"
FEEDBACK = {"rating": 5, "comment": "Just so."}


def serving(data, **settings):
    keys = f"{KEY}:acme:ada:admin,{ADMIN}:globex:bo:admin,{COLLEAGUE}:globex:cy:read"
    return Server(data, PONDER_API_KEYS=keys, PONDER_SOURCE_KEY=SOURCE_KEY, **settings)


def send_documents(http):
    """Gives their statuses."""
    replies = [
        http.post("/api/documents", json={"documents": [NOTE]}),
        http.post("/api/documents?collection=calls", files={"files": ("call.vtt", CALL)}),
    ]
    return [reply.raise_for_status().json()["documents"][0]["status"] for reply in replies]


def fill(http):
    def send(method, path, **body):
        return http.request(method, f"/api/{path}", json=body or None).raise_for_status()

    send_documents(http)
    send("PUT", "collections/calls/profile", **PROFILE)
    # They are there only to make the question need a rewrite.
    send("POST", "documents", documents=ROOMS)
    run = send("POST", "chat", query=harbour.QUESTION, limit=1).json()
    assert send("POST", f"runs/{run['runId']}/feedback", **FEEDBACK).json()["remembered"]
    for room in ROOMS:
        send("DELETE", f"documents/{room['id']}")
    send("POST", "chat", query=FOLLOW_UP, conversationId=run["conversationId"], limit=1)


def query(path, sql):
    with closing(sqlite3.connect(path)) as database:
        return database.execute(sql).fetchall()


def stored_passages(data):
    rows = query(data / EMBEDDED["catalogue"], "SELECT record FROM passages ORDER BY id")
    return [Passage.FromString(record) for (record,) in rows]


def keyword_entries(data):
    """What this Ponder would put in a keyword index, for each passage that is stored."""
    entries = [entry_of(Filed(passage, True, "", None), None) for passage in stored_passages(data)]
    return {e.passage_id: [" ".join(e.stems), sorted(e.subjects), sorted(e.tags)] for e in entries}


def dump_embedded(data, release):
    for name, path in EMBEDDED.items():
        [(version,)] = query(data / path, "PRAGMA user_version")
        with closing(sqlite3.connect(data / path)) as database:
            lines = [f"PRAGMA user_version = {version};", *database.iterdump(), ""]
        (release / f"{name}.sql").write_text("\n".join(lines), encoding="utf-8")


def restore_embedded(release, data):
    for name, path in EMBEDDED.items():
        (data / path).parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(data / path)) as database:
            database.executescript((release / f"{name}.sql").read_text(encoding="utf-8"))


def statements(postgres, url, *options):
    """A dump without its comments, or anything that only one version of PostgreSQL knows."""
    lines = postgres.dump(url, "--no-owner", "--inserts", *options).splitlines()
    return "".join(f"{line}\n" for line in lines if not re.match(r"$|--|\\|SET ", line))


def restore_postgres(release, url):
    async def restore():
        connection = await asyncpg.connect(url)
        await connection.execute((release / "postgres.sql").read_text(encoding="utf-8"))
        await connection.close()

    asyncio.run(restore())
