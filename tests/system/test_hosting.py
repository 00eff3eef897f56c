"""Who hosts what: refusals at start, and one owner for each data folder."""

import asyncio
import json
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from ponder.addresses import Address
from ponder.errors import InvalidInput
from ponder.settings import Settings
from ponder_cli.hosting.plan import plan_addresses
from ponder_cli.hosting.reaching import reach_gateway
from ponder_cli.hosting.whereabouts import library_of
from tests.support.films import DOCUMENTS, QUESTION
from tests.support.otlp import TraceReceiver
from tests.support.processes import Server, run_ponder

NATS = {"ponder_nats_url": "nats://127.0.0.1:1"}
TWO = "127.0.0.1:7001,127.0.0.1:7002"


@pytest.fixture
def data(tmp_path):
    return tmp_path / "data"


@pytest.fixture
def corpus(tmp_path):
    path = tmp_path / "films.jsonl"
    path.write_text("\n".join(map(json.dumps, DOCUMENTS)))
    return path


def refusal(result):
    assert result.returncode != 0
    assert "Traceback" not in result.stderr
    return " ".join(result.stderr.split())


@pytest.mark.parametrize(
    ("settings", "service", "host", "named"),
    [
        ({}, "retrieval", None, "PONDER_NATS_URL"),
        ({"ponder_orchestration_addr": TWO}, None, None, "Set PONDER_DATABASE_URL"),
        ({"ponder_retrieval_addr": TWO, **NATS}, "retrieval", None, "Set PONDER_WEAVIATE_URL"),
        ({"ponder_evaluation_addr": TWO, **NATS}, "evaluation", None, "--port"),
        (NATS, "orchestration", None, "PONDER_RETRIEVAL_ADDR"),
        (NATS, "gateway", None, "PONDER_ORCHESTRATION_ADDR and PONDER_RETRIEVAL_ADDR"),
        ({"ponder_service_token": "t"}, None, "0.0.0.0", "PONDER_API_KEYS"),
        ({"ponder_retrieval_addr": "0.0.0.0:7000"}, None, None, "PONDER_SERVICE_TOKEN"),
    ],
)
def test_a_combination_that_cannot_work_is_refused(settings, service, host, named):
    with pytest.raises(InvalidInput, match=named):
        plan_addresses(Settings(**settings), service, host, None)


def test_a_connection_sends_small_writes_at_once():
    with (
        Address("127.0.0.1", 0).listen(chosen_by="the test") as listener,
        socket.create_connection(listener.getsockname()),
        listener.accept()[0] as accepted,
    ):
        assert accepted.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_an_option_overrides_a_lone_services_address():
    settings = Settings(ponder_retrieval_addr="localhost:7000", **NATS)
    for port, planned in ((None, 7000), (7001, 7001)):
        plan = plan_addresses(settings, "retrieval", None, port)
        assert plan == {"retrieval": Address("localhost", planned)}


def test_a_data_folder_that_is_a_file_is_named(data):
    data.touch()
    assert "PONDER_DATA" in refusal(run_ponder(data, "search", "anything"))


@pytest.mark.parametrize("name", ["OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_PROTOCOL"])
def test_a_wrong_tracing_setting_is_named(data, name):
    settings = {"OTEL_EXPORTER_OTLP_ENDPOINT": "http://127.0.0.1:1", name: "nonsense"}
    assert name in refusal(run_ponder(data, "serve", "--port", 0, **settings))


def test_a_second_serve_is_refused_and_names_the_first(server):
    message = refusal(run_ponder(server.data, "serve", "--port", 0))
    assert f"process {server.process.pid}, at {server.url}" in message
    notes = list((server.data / "owners").glob("*.json"))
    assert {note.stat().st_mode & 0o777 for note in notes} == {0o600}


async def test_a_command_goes_through_the_server_that_holds_its_data(server):
    async with reach_gateway(Settings(ponder_data=server.data)) as url:
        assert url == server.url


async def test_a_command_that_hosts_stays_until_its_guest_is_done(data, corpus):
    settings, hosting, leave = Settings(ponder_data=data), asyncio.Future(), asyncio.Event()

    async def host():
        async with reach_gateway(settings) as url:
            hosting.set_result(url)
            await leave.wait()

    hosted = asyncio.create_task(host())
    await asyncio.wait([hosting, hosted], return_when=asyncio.FIRST_COMPLETED)
    async with reach_gateway(settings) as url:
        assert url == hosting.result()
        leave.set()
        result = await asyncio.to_thread(run_ponder, data, "ingest", corpus, PONDER_URL=url)
        assert result.returncode == 0, result.stderr
        assert not hosted.done()
    await hosted


def test_commands_work_at_once_and_after_a_killed_server(data, corpus):
    with Server(data) as server:
        server.ready()
        ingested = run_ponder(data, "ingest", corpus)
        assert (ingested.returncode, ingested.stderr) == (0, f"Library: {data}\n")
        assert f"Library: {data}\n" in server.output
    with ThreadPoolExecutor() as pool:
        commands = ["search", "ask", "search"]
        results = list(pool.map(lambda name: run_ponder(data, name, QUESTION, "--json"), commands))
    for result in results:
        assert result.returncode == 0, result.stderr
        assert json.loads(result.stdout)["degraded"] == []
        assert json.loads(result.stdout)["results"]


def test_a_command_sends_its_trace_before_it_exits_with_text_if_asked(data, corpus):
    run_ponder(data, "ingest", corpus)
    with TraceReceiver() as traces:
        settings = {
            **traces.settings(),
            "OTEL_BSP_SCHEDULE_DELAY": 600_000,
            "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT": "SPAN_ONLY",
        }
        (data.parent / "ponder.env").write_text("".join(f"{k}={v}\n" for k, v in settings.items()))
        run = json.loads(run_ponder(data, "ask", QUESTION, "--json").stdout)
    assert QUESTION in str(traces.trace(run["traceId"]))


def test_in_an_applications_folder_the_library_is_ponders_own_and_private(
    data, corpus, postgres, database_url
):
    (data.parent / ".env").write_text(f"DATABASE_URL={database_url}\n")
    (data / "library").mkdir(parents=True)
    (data / "runs.sqlite").touch()
    (data / "not-ponders.txt").touch()
    for path in (data, *data.iterdir()):
        path.chmod(0o755)

    ingested = run_ponder(data, "ingest", corpus, DATABASE_URL=database_url)
    assert (ingested.returncode, ingested.stderr) == (0, f"Library: {data}\n")
    assert "CREATE" not in postgres.dump(database_url, "--schema-only")
    open_to_others = [path.name for path in data.iterdir() if path.stat().st_mode & 0o077]
    assert open_to_others == ["not-ponders.txt"]
    assert (data / "library" / "catalogue.db").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    "url",
    ["postgresql://ada:hunter2@db:5432/ponder?ssl=1", "postgres://db:5432/ponder?password=h@nter2"],
)
def test_a_database_is_named_without_its_password(url):
    settings = Settings(ponder_database_url=url, ponder_weaviate_url="http://index:8080")
    said = "PostgreSQL at db:5432/ponder, indexed in Weaviate at index:8080"
    assert library_of(settings) == said
