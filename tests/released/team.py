"""A second organisation in the sample, with what 0.1.0 could not store."""

import tempfile
from pathlib import Path

import pytest

from ponder.settings import Settings
from ponder_retrieval.sources.sealing import unsealed
from ponder_retrieval.stores import open_stores
from tests.released import sample
from tests.released.sample import ADMIN, COLLEAGUE, SOURCE_KEY
from tests.support.places import WebServer, Website
from tests.support.waiting import wait_until

RELEASES = sample.RELEASES[1:]
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)

LOGIN = {"user": "crawler", "password": "open sesame"}
PAGE = "Omar Reyes keeps the lighthouse."
FARES = "Route,Fare\nNorth,12\nSouth,30\n"
TOTAL = "what is the total fare"
ONLY_BO = ["user:bo"]


def fill(data, **settings):
    with tempfile.TemporaryDirectory() as root, WebServer(Path(root)) as web:
        Website(web.root).put({"light.md": PAGE})
        settings["PONDER_SOURCE_HOSTS"] = web.url.removeprefix("http://")
        with sample.serving(data, **settings) as server, server.http(ADMIN) as http:
            source = {"address": web.url, "credentials": LOGIN, "readers": ONLY_BO}
            http.post("/api/sources", json=source).raise_for_status()
            wait_until(lambda: http.get("/api/sources").json()["sources"][0].get("lastSync"), "it")
            closed = {"readers": ONLY_BO}
            http.put("/api/collections/fares/readers", json=closed).raise_for_status()
            sent = {"files": ("fares.csv", FARES)}
            http.post("/api/documents?collection=fares", files=sent).raise_for_status()
            http.post("/api/chat", json={"query": TOTAL, "collections": ["fares"]})
            assert server.stop() == 0, server.output


def check(server):
    with server.http(ADMIN) as http:
        [source] = http.get("/api/sources").json()["sources"]
        assert (source["documents"], source["readers"]) == (1, ONLY_BO)
        [found] = http.post("/api/search", json={"query": "lighthouse"}).json()["results"]
        assert (found["text"], found["url"]) == (PAGE, f"{source['address']}light.md")
        [listed] = http.get("/api/runs").json()["runs"]
        then = http.get(f"/api/runs/{listed['runId']}").json()["answer"]
        now = http.post("/api/chat", json={"query": TOTAL, "collections": ["fares"]}).json()
        assert then["working"] and then["shortAnswer"] == now["answer"]["shortAnswer"] == "42"
    with server.http(COLLEAGUE) as http:
        listed = http.get("/api/collections").json()["collections"]
        assert not [each for each in listed if each["documentCount"] or each["name"] == "fares"]
        assert not http.get("/api/runs").json()["runs"]


async def stored_login(data):
    settings = Settings(ponder_data=data, ponder_source_key=SOURCE_KEY)
    async with open_stores(settings) as stores:
        [kept] = await stores.catalogue.sources.kept("globex")
    credentials = unsealed(settings, kept)
    return {name: getattr(credentials, name) for name in LOGIN}
