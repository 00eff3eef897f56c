from types import SimpleNamespace

import pytest
import trustme

from ponder.calls import Call, acting_as
from ponder.errors import InvalidInput, Unavailable
from ponder.rpc import Peers
from ponder.settings import Settings
from ponder.v1.gathering_pb2 import CheckFilterRequest, CheckFilterResponse
from tests.support import rpc
from tests.support.certificates import issue


def serving(tls):
    async def accept(*_):
        return CheckFilterResponse(collections=["reached"])

    return rpc.serving("retrieval", SimpleNamespace(CheckFilter=accept), **tls)


async def call(address, token=rpc.TOKEN, **settings):
    peers = Peers({"retrieval": address}, token, Settings(**settings))
    try:
        with acting_as(Call("acme")):
            return (await peers.retrieval.CheckFilter(CheckFilterRequest())).collections
    finally:
        await peers.close()


async def test_a_call_needs_tls_the_right_authority_and_still_the_token(tmp_path):
    tls = issue(tmp_path, "127.0.0.1")
    trustme.CA().cert_pem.write_to_path(another := tmp_path / "another.crt")
    async with serving(tls) as address:
        assert await call(address, ponder_grpc_tls_ca=tls["ponder_grpc_tls_ca"]) == ["reached"]
        with pytest.raises(Unavailable, match="out of reach"):
            await call(address)
        with pytest.raises(Unavailable, match="PONDER_GRPC_TLS"):
            await call(address, ponder_grpc_tls_ca=another)
        with pytest.raises(Unavailable, match="PONDER_SERVICE_TOKEN"):
            await call(address, "another-token", **tls)


async def test_a_client_with_tls_never_falls_back_to_plain_text(tmp_path):
    async with serving({}) as address:
        with pytest.raises(Unavailable):
            await call(address, **issue(tmp_path, "127.0.0.1"))


async def test_the_certificate_must_bear_the_expected_name(tmp_path):
    tls = issue(tmp_path, "ponder.internal")
    async with serving(tls) as address:
        assert await call(address, **tls, ponder_grpc_tls_name="ponder.internal") == ["reached"]
        with pytest.raises(Unavailable):
            await call(address, **tls)


async def test_a_renewed_certificate_is_served_and_a_broken_one_is_not(tmp_path, caplog):
    async with serving(issue(tmp_path, "127.0.0.1")) as address:
        renewed = issue(tmp_path, "127.0.0.1")
        assert await call(address, **renewed) == ["reached"]
        renewed["ponder_grpc_tls_key"].write_text("")
        assert await call(address, **renewed) == ["reached"]
    assert "The last good certificate stays in use" in caplog.text


@pytest.mark.parametrize("setting", ["ponder_grpc_tls_key", "ponder_grpc_tls_ca"])
@pytest.mark.parametrize("text", [None, "not PEM"])
async def test_a_wrong_file_is_named_at_start(tmp_path, setting, text):
    tls = issue(tmp_path, "127.0.0.1")
    tls[setting].unlink() if text is None else tls[setting].write_text(text)
    with pytest.raises(InvalidInput, match=setting.upper()):
        async with serving(tls) as address:
            await call(address, **tls)
