"""Credentials and TLS, against a real nats-server."""

import asyncio
import logging
import traceback
from contextlib import aclosing
from functools import partial
from urllib.parse import quote

import pytest
import trustme

from ponder.bus import events_topic, open_bus
from ponder.errors import FailedPrecondition, InvalidInput
from ponder.settings import Settings
from ponder.v1.events_pb2 import Event
from tests.support.certificates import issue
from tests.support.nats import NatsServer, issue_creds
from tests.support.processes import free_port

SECRET = "hunter2:@/,"
TOPIC = events_topic("acme", "run1")


@pytest.fixture
def serve(nats_binary, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    yield partial(NatsServer, nats_binary, tmp_path)
    assert "hunter" not in "".join(record.getMessage() for record in caplog.get_records("call"))


async def carries(**settings):
    async with asyncio.timeout(60), open_bus(Settings(**settings)) as bus:
        bus.publish(TOPIC, "plan", Event(sequence=1))
        async with aclosing(bus.follow(TOPIC, Event)) as events:
            return (await anext(events)).sequence == 1


async def refusal(kind=FailedPrecondition, **settings):
    with pytest.raises(kind) as raised:
        await carries(**settings)
    assert "hunter" not in "".join(traceback.format_exception(raised.value))
    return str(raised.value)


@pytest.mark.parametrize(
    ("options", "user"), [(["--user", "ada", "--pass", SECRET], "ada:"), (["--auth", SECRET], "")]
)
async def test_a_password_or_a_token_is_sent_and_never_told(serve, options, user):
    with serve(*options) as server:
        right = f"nats://{user}{quote(SECRET, safe='')}@127.0.0.1:{server.port}"
        assert await carries(ponder_nats_url=right)
        for wrong in (right.replace("hunter2", "hunter3"), server.url):
            assert "refused the credentials" in await refusal(ponder_nats_url=wrong)


async def test_a_creds_file_signs_in(serve, tmp_path):
    configuration, creds = issue_creds(tmp_path / "ours")
    with serve("-c", configuration) as server:
        assert await carries(ponder_nats_url=server.url, ponder_nats_creds=creds)
        _, foreign = issue_creds(tmp_path / "theirs")
        assert "PONDER_NATS_CREDS" in await refusal(
            ponder_nats_url=server.url, ponder_nats_creds=foreign
        )


async def test_tls_proves_both_ends(serve, tmp_path):
    issue(tmp_path, "127.0.0.1")
    ca, cert, key, other = (tmp_path / name for name in ("ca.crt", "tls.crt", "tls.key", "other"))
    trustme.CA().cert_pem.write_to_path(other)
    with serve("--tlsverify", "--tlscacert", ca, "--tlscert", cert, "--tlskey", key) as server:
        url = {"ponder_nats_url": f"tls://127.0.0.1:{server.port}"}
        own = {"ponder_nats_cert": cert, "ponder_nats_key": key}
        assert await carries(**url, **own, ponder_nats_ca=ca)
        assert "PONDER_NATS_CA" in await refusal(**url, **own, ponder_nats_ca=other)
        with pytest.raises(FailedPrecondition, match="PONDER_NATS_CERT"):
            for _ in range(50):  # A reset can overtake the server's reason, and reads as an outage.
                async with open_bus(Settings(**url, ponder_nats_ca=ca)):
                    pass


async def test_a_password_is_never_sent_in_the_clear_if_tls_is_asked_for(serve):
    with serve() as server:
        url = f"tls://ada:hunter2@127.0.0.1:{server.port}"
        assert "does not offer TLS" in await refusal(ponder_nats_url=url)


@pytest.mark.parametrize(
    "setting", ["ponder_nats_creds", "ponder_nats_ca", "ponder_nats_cert", "ponder_nats_key"]
)
@pytest.mark.parametrize("name", ["missing", "wrong"])
async def test_an_unusable_file_is_named(tmp_path, setting, name):
    (tmp_path / "wrong").write_text("hunter2")
    settings = {"ponder_nats_url": f"nats://127.0.0.1:{free_port()}", setting: tmp_path / name}
    assert setting.upper() in await refusal(InvalidInput, **settings)
