"""What keeps organisations and roles apart, on the embedded stores."""

import pytest

from tests.access.isolation import COLLECTION, check_isolation, populate, view_of
from tests.support.disk import files_holding
from tests.support.http import problem
from tests.support.processes import run_ponder
from tests.support.scraping import samples


@pytest.fixture(scope="module")
def owner(new_organisation):
    return new_organisation()


@pytest.fixture(scope="module")
def belongings(owner):
    return populate(owner)


def test_no_route_or_rpc_shows_or_changes_anothers_things(owner, belongings, organisation):
    check_isolation(owner, belongings, organisation)


def test_only_an_admin_deletes_what_is_shared_or_another_users(owner, belongings):
    before = view_of(owner)
    for user in ("bo", "reader"):
        with owner.http(user) as http:
            for path in (
                f"collections/{COLLECTION}",
                f"runs/{belongings.run}",
                f"conversations/{belongings.conversation}",
                f"organisations/{owner.name}",
            ):
                personal = user == "bo" and path.startswith(("runs", "conversations"))
                problem(http.delete(f"/api/{path}"), 404 if personal else 403)
    assert view_of(owner) == before


def test_a_key_scrapes_its_organisations_analytics_and_nothing_else(owner, belongings):
    with owner.http("reader") as http:
        (figures,) = http.get("/api/analytics").json()["intents"]
        found = samples(http.get("/metrics"))
    expected = {
        "runs": figures["count"],
        "decomposition_seconds": figures["decompositionMs"] / 1000,
        "rounds": figures["rounds"],
        "confidence": figures["confidence"],
        "latency_seconds": figures["latencyMs"] / 1000,
        "latency_p95_seconds": figures["latencyP95Ms"] / 1000,
        "refinement_rate": 1,
        "success_rate": figures["successRate"],
        "rating": 5,
        "ratings": 1,
    }
    labels = (figures["intent"], owner.name)
    assert found == {f"ponder_analytics_{name}": {labels: v} for name, v in expected.items()}


def test_one_command_erases_an_organisation(server, owner, belongings, new_organisation, tmp_path):
    leaving, nothing = new_organisation(), view_of(new_organisation())
    leaving.ingest([{"id": "recipe", "text": "Zymurgical quinces are stewed at dawn."}])
    with leaving.http() as http:
        run = http.post("/api/chat", json={"query": "When are zymurgical quinces stewed?"}).json()
        http.put("/api/collections/default/profile", json={"description": "Zymurgical lore"})
    others = view_of(owner)

    def erase(*arguments):
        admin = leaving.command_settings("admin")
        return run_ponder(tmp_path / "data", "erase", *arguments, **admin)

    unconfirmed = erase(leaving.name)
    assert unconfirmed.returncode != 0 and "--yes" in unconfirmed.stderr
    assert files_holding(server.data, "zymurgic")

    erased = erase(leaving.name, "--yes")
    assert erased.stdout == f"Erased 1 document and 1 run of {leaving.name}.\n", erased.stderr
    assert (view_of(leaving), view_of(owner)) == (nothing, others)
    assert not files_holding(server.data, "zymurgic")
    with leaving.http("admin") as http:
        problem(http.get(f"/api/runs/{run['runId']}/events"), 404)
        problem(http.delete(f"/api/organisations/{owner.name}"), 404)
        again = http.delete(f"/api/organisations/{leaving.name}")
    assert again.json() == {"documents": 0, "runs": 0}
