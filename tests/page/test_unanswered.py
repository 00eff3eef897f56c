"""What admins learn from a team's questions: in the API, in the page, and by `ponder eval`."""

import json
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from tests.support.browser import PATIENCE_MS, button, ended, link, sign_in
from tests.support.http import ask, problem
from tests.support.processes import run_ponder
from tests.support.town import DOCUMENTS

DESIGNER, FOUNDER = "Who designed the Larkspur Bridge?", "Who founded the Quince Bakery?"
LEAVE = "How long is paid parental leave?"
COMMENT = "He sold it <b>years</b> ago."


def asked(organisation, user, question, rating=None, comment=None, **fields):
    with organisation.http(user) as http:
        run = ask(http, question, **{"collections": ["town"], "maxIterations": 1, **fields})
        if rating:
            feedback = {"rating": rating, "comment": comment}
            http.post(f"/api/runs/{run['runId']}/feedback", json=feedback).raise_for_status()
    return run


def shown(organisation, path):
    with organisation.http("admin") as http:
        return http.get(f"/api/{path}").raise_for_status()


def topics_of(organisation):
    return shown(organisation, "unanswered").json()["topics"]


@pytest.fixture(scope="module")
def team(new_organisation):
    team = new_organisation()
    team.ingest(DOCUMENTS, "town")
    for user, question in [("ada", LEAVE), ("bo", LEAVE.lower()), ("bo", "maternity leave weeks")]:
        asked(team, user, question)
    asked(team, "ada", FOUNDER, 1, COMMENT)
    talk = asked(team, "ada", DESIGNER, 5)["conversationId"]
    asked(team, "ada", "What was her salary?", conversationId=talk)
    return team


def test_topics_are_by_meaning_with_the_most_asked_first_and_only_for_admins(team):
    leave, salary, founder = topics_of(team)
    assert (leave["name"], leave["times"], leave["askers"]) == (LEAVE.lower(), 3, 2)
    assert [each["times"] for each in leave["questions"]] == [2, 1]
    assert "parental" in leave["questions"][0]["missing"][0]
    assert "Ilse Varga" in salary["name"]
    [badly] = founder["questions"]
    assert (badly["verdict"], badly["badRatings"], badly["comment"]) == ("answered", 1, COMMENT)
    with team.http("ada") as http:
        for path in ("unanswered", "rated-questions"):
            problem(http.get(f"/api/{path}"), 403)


def test_the_page_leads_to_an_answer_and_to_a_set_that_is_scored(browser, team, tmp_path):
    # One where it is another day than in UTC.
    zone = "Pacific/Kiritimati" if datetime.now(UTC).hour > 10 else "Etc/GMT+12"
    with browser.new_context(timezone_id=zone, locale="en-GB") as context:
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        sign_in(page, f"{team.server.url}/#/analytics/7", team.key("admin"))
        expect(page.locator(".figures")).to_contain_text("3 2 ratings")
        [then] = shown(team, "runs?limit=1").json()["runs"]
        day = datetime.fromisoformat(then["createdAt"]).astimezone(ZoneInfo(zone))
        days = page.get_by_role("figure", name="Questions").first.get_by_role("listitem")
        expect(days.filter(has_text=f"{day.day} {day:%b}")).not_to_contain_text(": 0")

        link(page, "Unanswered").click()
        topics = page.locator(".topics > li")
        expect(topics.first).to_contain_text("2 people · 2 questions")
        expect(topics.last).to_contain_text(COMMENT)
        with page.expect_download() as saving:
            button(page, "Export rated questions").click()
        saving.value.save_as(rated := tmp_path / saving.value.suggested_filename)

        team.ingest([{"id": "leave", "text": "Paid parental leave is 26 weeks long."}], "town")
        button(page, f"Ask again: {LEAVE.lower()}").click()
        expect(ended(page.get_by_role("article"))).to_contain_text("26 weeks")
        link(page, "Unanswered").click()
        expect(topics.filter(has_text="maternity")).not_to_contain_text("parental leave")

    before = shown(team, "runs").json()
    arguments = ["eval", rated, "--mode", "agentic", "--json"]
    scored = run_ponder(tmp_path / "data", *arguments, **team.command_settings("admin"))
    figures = json.loads(scored.stdout)["modes"]["agentic"]["overall"]
    assert [figures[name] for name in ("right", "givenWrong", "repeatsRejected")] == [100, 0, 100]
    assert shown(team, "runs").json() == before


def test_a_deleted_documents_words_are_in_neither_the_topics_nor_the_set(team):
    def everything():
        return shown(team, "unanswered").text + shown(team, "rated-questions").text

    assert "Varga" in everything()
    with team.http() as http:
        for name in ("bridge", "varga"):
            http.delete(f"/api/documents/{name}?collection=town").raise_for_status()
    assert "Varga" not in everything()
    assert "What was her salary?" in everything()
