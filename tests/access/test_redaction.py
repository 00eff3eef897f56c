import logging

import pytest

from ponder.settings import Settings
from ponder.telemetry import start_logging

SETTINGS = {
    "ponder_api_keys": "a-listed-key:acme,ok:acme",
    "ponder_service_token": "a-service-token",
    "ponder_cohere_api_key": "a-providers-key",
    "ponder_database_url": "postgresql://ponder:pass%2Fword1@127.0.0.1/ponder",
}


@pytest.mark.parametrize(
    ("said", "logged"),
    [
        ("a-listed-key is ok for acme", "*** is ok for acme"),
        ("[a-service-token, a-providers-key]", "[***, ***]"),
        ("wrong password pass/word1", "wrong password ***"),
        ("cannot reach nats://me:p@ss@127.0.0.1:4222", "cannot reach nats://***@127.0.0.1:4222"),
        ("{'authorization': 'Bearer from-the-file'}", "{'authorization': 'Bearer ***'}"),
        ("bad token eyJhbGciOiJ9.eyJzdWIi.c2ln-_", "bad token ***"),
        ("GET /api/runs/r/events?token=5b22.Xy_z&a=1", "GET /api/runs/r/events?token=***&a=1"),
    ],
)
def test_a_librarys_error_is_logged_without_its_secrets(monkeypatch, capsys, said, logged):
    monkeypatch.setattr(logging.root, "handlers", [])
    monkeypatch.setattr(logging.Logger, "setLevel", lambda *_: None)  # for later tests' sake
    start_logging(Settings(**SETTINGS))
    logging.getLogger("library").error("Failed", exc_info=ValueError(said))
    assert capsys.readouterr().err.endswith(f"Failed\nValueError: {logged}\n")
