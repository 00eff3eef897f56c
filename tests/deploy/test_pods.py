"""The five services as the chart starts them: on PostgreSQL and NATS, with keys and TLS."""

from dataclasses import dataclass

import grpc
import pytest

from tests.access.isolation import check_isolation, populate, view_of
from tests.deploy.pods import Pods
from tests.deploy.tools import SECRETS
from tests.support.certificates import issue, trusting
from tests.support.http import get
from tests.support.nats import NatsServer
from tests.support.organisations import Organisation, key_file_text
from tests.support.processes import UNHURRIED, free_port
from tests.support.scraping import samples
from tests.support.waiting import wait_until
from tests.support.weaviate import scaled_stores

METRICS_TOKEN = "the-metrics-token"


@dataclass(frozen=True)
class OverTls(Organisation):
    credentials: grpc.ChannelCredentials

    def channel(self, service):
        naming = [("grpc.ssl_target_name_override", "ponder")]
        return grpc.secure_channel(self.server.address_of(service), self.credentials, naming)


@pytest.fixture(scope="module")
def tls(tmp_path_factory):
    issue(folder := tmp_path_factory.mktemp("tls"), "ponder")
    return folder


@pytest.fixture(scope="module", params=["embedded", "weaviate"])
def stores(request, postgres):
    """The chart's `index`, and the secrets of its stores."""
    secrets = {"DATABASE_URL": postgres.new_database()}
    if request.param == "embedded":
        yield {"kind": "embedded"}, secrets
        return
    with scaled_stores(secrets["DATABASE_URL"]) as given:
        urls = {
            "url": given["ponder_weaviate_url"],
            "grpcUrl": given.get("ponder_weaviate_grpc_url", ""),
        }
        yield (
            {"weaviate": urls},
            secrets | {"WEAVIATE_API_KEY": given.get("ponder_weaviate_api_key", "")},
        )


@pytest.fixture(scope="module")
def pods(tools, tls, tmp_path_factory, nats_binary, stores):
    folder = tmp_path_factory.mktemp("pods")
    index, store_secrets = stores
    with NatsServer(nats_binary, folder) as nats:
        secrets = {
            "NATS_URL": nats.url,
            **store_secrets,
            "API_KEYS": key_file_text(),
            "PONDER_METRICS_TOKEN": METRICS_TOKEN,
        }
        objects = tools.render(
            secrets={"values": SECRETS | secrets},
            index=index,
            grpcTls={"secretName": "grpc"},
            settings=UNHURRIED,
            ports={name: free_port() for name in ("http", "grpc", "monitoring")},
        )
        with Pods(objects, folder, tls) as pods:
            pods.start_all()
            wait_until(lambda: get(f"{pods.url}/readyz").json().get("status") == "ok", "all five")
            yield pods
            for process in pods.processes.values():
                process.process.terminate()
            for process in pods.processes.values():
                assert process.wait() == 0, process.output
                assert "Traceback" not in process.output, process.output


@pytest.fixture(scope="module")
def owner(pods, tls):
    return OverTls(pods, "org1", trusting(tls))


@pytest.fixture(scope="module")
def belongings(owner):
    return populate(owner)


def test_a_question_is_answered_by_all_five(owner, belongings):
    with owner.http() as http:
        run = http.get(f"/api/runs/{belongings.run}").json()
    assert (run["status"], run["degraded"]) == ("completed", [])
    assert "Ilse Varga" in run["answer"]["text"]


def test_each_pod_has_its_own_metrics_for_the_metrics_token(pods, owner, belongings):
    for name in pods.processes:
        url = f"http://{pods.address_of(name, 'monitoring')}/metrics"
        assert get(url).status_code == get(url, owner.key("admin")).status_code == 401
        found = samples(get(url, METRICS_TOKEN))
        assert ("ponder_runs_total" in found) == (name == "orchestration")
        assert ("ponder_http_requests_total" in found) == (name == "gateway")
        assert ("ponder_grpc_calls_total" in found) == (name != "gateway")


def test_organisations_are_kept_apart(pods, tls, owner, belongings):
    stranger = OverTls(pods, "org2", trusting(tls))
    check_isolation(owner, belongings, stranger, services=("orchestration", "retrieval"))


def test_a_command_in_the_gateways_pod_erases_an_organisation(pods, tls, owner, belongings):
    untouched = view_of(OverTls(pods, "org3", trusting(tls)))
    assert view_of(owner) != untouched
    with pods.execute("gateway", "ponder", "erase", owner.name, "--yes") as erasing:
        assert erasing.wait() == 0, erasing.output
    assert view_of(owner) == untouched
