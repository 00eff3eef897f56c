"""A recording's bytes, on their way in, and as a browser's player asks for them."""

import httpx2
import pytest

from ponder.settings import GATEWAY, Settings
from ponder_cli.hosting.host import Host
from ponder_cli.hosting.plan import ANY_PORT
from tests.support.http import LOOPBACK, client
from tests.support.speech import launch_meeting

NAME = "calls/Q1 #2 100%"


@pytest.fixture(scope="module")
def held(new_organisation):
    """With its captions, so that nothing is transcribed."""
    organisation, meeting = new_organisation(), launch_meeting()
    content = meeting.file("webm")
    files = [("files", (f"{NAME}.webm", content)), ("files", (f"{NAME}.vtt", meeting.captions()))]
    with organisation.http() as http, client(organisation.server.url, None) as player:
        assert http.post("/api/documents?collection=calls", files=files).status_code == 200
        document = http.get("/api/documents/calls%2FQ1%20%232%20100%25.vtt?collection=calls")
        yield organisation, player, document.json()["recording"], content


def test_a_player_gets_the_range_that_it_asks_for(held):
    _, player, recording, content = held
    size = len(content)
    assert (recording["video"], recording["size"]) == (True, size)
    for asked, status, start, end in [
        ("", 200, 0, size),
        ("bytes=0-", 206, 0, size),
        ("bytes=0-0", 206, 0, 1),
        ("bytes=100-99999999", 206, 100, size),
        ("bytes=-10", 206, size - 10, size),
        ("bytes=5-2", 200, 0, size),
        ("bytes=0-1,4-5", 200, 0, size),
    ]:
        reply = player.get(recording["url"], headers={"Range": asked})
        assert (reply.status_code, reply.content) == (status, content[start:end]), asked
        assert reply.headers["content-type"] == "video/webm"
        if status == 206:
            assert reply.headers["content-range"] == f"bytes {start}-{end - 1}/{size}"
    for asked in (f"bytes={size}-", "bytes=-0"):
        beyond = player.get(recording["url"], headers={"Range": asked})
        assert (beyond.status_code, beyond.headers["content-range"]) == (416, f"bytes */{size}")
    assert player.head(recording["url"]).headers["content-length"] == str(size)


def test_a_token_plays_one_recording_while_its_holder_may_read_that(held):
    organisation, player, recording, _ = held
    url = recording["url"]
    for other in (
        url.partition("&token")[0],
        url.replace(".vtt", ".webm"),
        url.replace("=calls", "=default"),
        url.replace("/recording", "/file"),
    ):
        assert player.get(other).status_code == 401, other
    with organisation.http("admin") as http:
        within = {"collection": "calls", "path": f"{NAME}.webm"}
        http.put("/api/files/readers", params=within, json={"readers": ["user:bo"]})
        assert player.get(url).status_code == 404
        http.put("/api/files/readers", params=within, json={"readers": None})
    assert player.get(url).status_code == 200


async def test_recordings_have_a_limit_of_their_own(tmp_path):
    settings = Settings(ponder_data=tmp_path, ponder_max_upload_mb=1, ponder_max_recording_mb=3)
    async with (
        Host.open(settings, {GATEWAY: ANY_PORT}) as host,
        httpx2.AsyncClient(base_url=f"http://{host.addresses[GATEWAY]}", **LOOPBACK) as http,
    ):
        for name, mebibytes, said in [
            ("a.txt", 2, "PONDER_MAX_UPLOAD_MB"),
            ("a.mp4", 3.5, "recordings are over 3 MiB"),
            ("a.mp4", 2, "retrieval service has no address"),
        ]:
            files = [
                ("files", ("a.vtt", b"WEBVTT")),
                ("files", (name, bytes(int(mebibytes * 2**20)))),
            ]
            assert said in (await http.post("/api/documents", files=files)).json()["detail"]
