"""Settings and keys: each mistake is named, and no secret is repeated."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from ponder.addresses import Address
from ponder.auth.callers import Callers
from ponder.auth.keys import Keys, service_token
from ponder.calls import Call
from ponder.errors import InvalidInput, Unauthenticated
from ponder.settings import Settings, load_settings
from ponder.settings_files import settings_in_files


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("AGENTIC_MAX_ITERATIONS", "6"),
        ("AGENTIC_TIMEOUT_MS", "hunter2"),
        ("RELEVANCE_THRESHOLD", "nan"),
        ("ENABLE_REPLANNING", "hunter2"),
        ("PONDER_DATA", "~hunter2/data"),
        ("PONDER_LLM", "openai:hunter2"),
        ("PONDER_LLM", "cohere:hunter2"),
        ("PONDER_EMBEDDER", "gemini:hunter2"),
        ("PONDER_RETRIEVAL_ADDR", "http://hunter2:1"),
        ("PONDER_RETRIEVAL_ADDR", "hunter2:70000"),
        ("PONDER_URL", "hunter2:8080"),
        ("PONDER_TRACE_URL", "http://hunter2/trace"),
        ("PONDER_TRACE_URL", "javascript://hunter2/{trace_id}"),
        ("PONDER_API_KEY", "hunter2 é"),
        ("PONDER_NATS_URL", "http://ada:hunter2@127.0.0.1"),
        ("PONDER_NATS_URL", "nats://127.0.0.1:hunter2"),
        ("PONDER_WEAVIATE_URL", "http://ada:hunter2@127.0.0.1"),
        ("PONDER_DATABASE_URL", "mysql://ada:hunter2@127.0.0.1/ponder"),
    ],
)
def test_a_wrong_setting_is_named_but_not_quoted(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(InvalidInput, match=name) as raised:
        load_settings()
    assert "hunter2" not in str(raised.value)


def test_the_environment_overrides_ponders_file_and_that_a_shared_one(monkeypatch, working_folder):
    (working_folder / ".env").write_text("PONDER_RATE_LIMIT=1\nPONDER_RATE_BURST=2\n", "utf-16")
    own = "\ufeffPONDER_RATE_LIMIT=3\nMAX_SUBQUERIES=4\nAGENTIC_TIMEOUT_MS=5\nUNRELATED=1\n"
    (working_folder / "ponder.env").write_text(own)
    monkeypatch.setenv("AGENTIC_TIMEOUT_MS", "6")
    settings = load_settings()
    assert (settings.ponder_rate_burst, settings.ponder_rate_limit) == (2, 3)
    assert (settings.max_subqueries, settings.agentic_timeout_ms) == (4, 6)


def test_the_database_is_never_chosen_by_postgresqls_own_variable(monkeypatch):
    monkeypatch.setenv("PGDATABASE", "shop")
    monkeypatch.setenv("PONDER_DATABASE_URL", "postgresql://ada@127.0.0.1")
    with pytest.raises(InvalidInput, match="names no database"):
        load_settings()
    monkeypatch.setenv("PONDER_DATABASE_URL", "postgresql://ada@127.0.0.1/ponder")
    assert load_settings().ponder_database_url


@pytest.mark.parametrize("place", [".env", "the environment"])
def test_another_programs_stores_and_providers_are_never_adopted(
    monkeypatch, working_folder, place
):
    untouched = load_settings()
    theirs = {
        "DATABASE_URL": "postgresql://shop@127.0.0.1/shop",
        "NATS_URL": "nats://127.0.0.1:4222",
        "WEAVIATE_URL": "http://127.0.0.1:8080",
        "OPENAI_BASE_URL": "http://127.0.0.1:8000/v1",
        "OPENAI_API_KEY": "the-shops-key",
    }
    if place == ".env":
        theirs |= {"RELEVANCE_THRESHOLD": "12", "OTEL_TRACES_EXPORTER": "otlp", "OWNER": "Zoë"}
        lines = "".join(f"{name}={value}\n" for name, value in theirs.items())
        (working_folder / ".env").write_bytes(lines.encode("latin-1"))
    else:
        for name, value in theirs.items():
            monkeypatch.setenv(name, value)
    assert load_settings() == untouched
    assert settings_in_files() == {}


def test_local_means_the_default_model():
    assert Settings(ponder_embedder="local").ponder_embedder == Settings().ponder_embedder


def test_an_ipv6_address_is_understood():
    address = Settings(ponder_retrieval_addr="[::1]:7000").address_of("retrieval")
    assert (address, str(address), address.is_loopback) == (
        Address("::1", 7000),
        "[::1]:7000",
        True,
    )


def test_printed_settings_hold_no_secret():
    settings = Settings(
        ponder_api_keys="hunter2:acme",
        ponder_api_key="hunter2",
        ponder_service_token="hunter2",
        ponder_url="http://ada:hunter2@127.0.0.1",
        ponder_nats_url="nats://ada:hunter2@127.0.0.1",
    )
    assert "hunter2" not in f"{settings} {settings!r}"


async def test_keys_come_from_the_setting_and_the_file(tmp_path):
    (tmp_path / "keys").write_text("# Support, nights\r\nb:beta:bo:read\r\n\r\nc:beta::admin\r\n")
    callers = Callers(Settings(ponder_api_keys="a:acme, ", ponder_api_keys_file=tmp_path / "keys"))
    assert await callers.admit("Bearer a") == Call("acme")
    assert await callers.admit("bearer b") == Call("beta", "bo", "read")
    assert await callers.admit("Bearer c") == Call("beta", "", "admin")
    for header in (None, "", "a", "Basic a", "Bearer d", "Bearer é\ud800"):
        with pytest.raises(Unauthenticated):
            await callers.admit(header)


@pytest.mark.parametrize(
    "keys", ["hunter2", ":hunter2", "a:hunter2.", "a:acme:ada:hunter2", "hunter2:a,hunter2:b", ","]
)
def test_a_wrong_key_entry_is_placed_but_not_quoted(keys):
    with pytest.raises(InvalidInput, match="PONDER_API_KEYS") as raised:
        Keys(Settings(ponder_api_keys=keys))
    assert "hunter2" not in str(raised.value)


def test_a_missing_or_empty_key_file_does_not_open_the_server(tmp_path):
    (tmp_path / "empty").touch()
    for name in ("empty", "missing"):
        with pytest.raises(InvalidInput, match="PONDER_API_KEYS_FILE"):
            Keys(Settings(ponder_api_keys_file=tmp_path / name))


def test_racing_starts_agree_on_one_private_service_token(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        tokens = set(pool.map(service_token, [Settings(ponder_data=tmp_path)] * 8))
    (file,) = tmp_path.iterdir()
    assert tokens == {file.read_text()}
    assert file.stat().st_mode & 0o777 == 0o600
