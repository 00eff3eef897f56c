"""What is sent with a question, and that neither it nor its answer is lost."""

import re

import pytest
from playwright.sync_api import expect

from tests.support import calls
from tests.support.browser import button, ended, link, send

BRIDGE = "/home/ada/notes/bridge.md"
TEXT = "# Bridge\n\n## Plans\n\nThe plans are kept in C:\\works [draft].\n\n```sh\n# open\n```\n"
QUESTION = "Where are the plans kept?"
REFUSAL = {"status": 400, "json": {"detail": "Not now."}}


@pytest.fixture(scope="module")
def works(new_organisation):
    organisation = new_organisation()
    organisation.ingest(calls.CALLS, "calls")
    with organisation.http() as http:
        http.post("/api/documents", files={"files": (BRIDGE, TEXT)}).raise_for_status()
    return organisation


def box_of(page):
    return page.get_by_role("textbox", name="Question")


def sent_by(page):
    """The body of the question in the box, which is refused so that no run need be waited for."""
    page.route("**/api/runs", lambda route: route.fulfill(**REFUSAL), times=1)
    with page.expect_request("**/api/runs") as asking:
        box_of(page).press("Enter")
    expect(page.get_by_text("Not now.")).to_be_visible()
    return asking.value.post_data_json


def test_only_what_was_changed_is_sent_and_the_pickers_work_by_keyboard(enter, works):
    page = enter(works)
    page.set_viewport_size({"width": 360, "height": 700})
    box_of(page).fill(QUESTION)
    assert sent_by(page) == {"query": QUESTION}

    page.get_by_role("button", name="Search options").click()
    page.get_by_label("calls").check()
    documents, speakers = (page.get_by_role("combobox", name=n) for n in ("Documents", "Speakers"))
    documents.fill("harbour")
    expect(page.get_by_role("listbox").get_by_role("option")).to_contain_text(["call-10", "call-9"])
    for key in ("ArrowDown", "Enter"):
        documents.press(key)
    documents.fill("BRID")
    documents.press("Enter")  # Before the suggestions have come.
    expect(page.get_by_label("Documents chosen").locator("li")).to_have_text(
        ["call-9", "bridge.md"]
    )
    speakers.fill("oko")
    page.get_by_role("option", name="Sam Okoro").click()
    speakers.fill("Ada")
    assert page.evaluate("document.documentElement.scrollWidth") == 360

    page.reload()
    assert sent_by(page) == {
        "query": QUESTION,
        "collections": ["calls", "default"],
        "documentIds": ["call-9", BRIDGE],
        "speakers": ["Sam Okoro", "Ada"],
    }


def test_a_half_typed_question_waits_for_its_person_alone(enter, works):
    page = enter(works)
    box_of(page).fill("What about the")
    link(page, "History").click()
    expect(page.get_by_role("heading", name="History")).to_be_visible()
    page.go_back()
    expect(box_of(page)).to_have_value("What about the")

    for user, typed in (("ada", "What about the"), ("bo", "")):
        page.route("**/api/runs", lambda route: route.fulfill(status=401), times=1)
        box_of(page).press("Enter")
        page.get_by_label("API key").fill(works.key(user))
        page.keyboard.press("Enter")
        expect(box_of(page)).to_have_value(typed)
    assert "What about" not in page.evaluate("JSON.stringify([sessionStorage, localStorage])")


def test_an_answer_survives_lost_replies_and_is_read_and_copied_as_it_is(enter, works):
    page = enter(works)
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.route("**/api/runs", lambda route: (route.fetch(), route.abort()), times=1)
    page.route(re.compile(r"/api/runs/\w+$"), lambda route: route.abort(), times=4)
    box_of(page).fill(QUESTION)

    button(page, "Ask").dblclick()

    turn = page.get_by_role("article")
    expect(button(turn, "Try again")).to_be_visible()
    expect(turn.locator(".prose")).to_contain_text("C:\\works [draft]")
    button(turn, "Try again").click()
    button(ended(turn), "Copy").click()
    with works.http() as http:
        assert [run["status"] for run in http.get("/api/runs").json()["runs"]] == ["completed"]
    copied = page.evaluate("navigator.clipboard.readText()")
    assert "The plans are kept in C:\\works [draft]. [1]" in copied
    assert "Sources\n[1][2] Bridge · Plans · bridge.md" in copied and "/home" not in copied

    expect(turn).not_to_contain_text("```")
    turn.locator(".card summary").first.click()
    button(turn, "Open the document").click()
    text = page.get_by_role("dialog").locator(".text")
    expect(text).to_have_text("Bridge Plans The plans are kept in C:\\works [draft]. # open")
    page.go_back()
    expect(text).to_have_count(0)
    expect(button(turn, "Open the document")).to_be_focused()

    page.route("**/api/runs", lambda route: route.fulfill(**REFUSAL))
    with page.expect_request("**/api/runs") as asking:
        button(turn, "Ask again").click()
    assert asking.value.post_data_json["query"] == QUESTION


def test_a_question_that_finds_nothing_can_be_put_to_all_collections(enter, works):
    page = enter(works, "reader")
    button(ended(send(page, calls.QUESTION)), "Ask in all collections").click()
    turn = ended(page.get_by_role("article").nth(1))
    expect(turn.locator(".prose")).to_contain_text("55,000")

    with page.expect_response("**/feedback") as saving:
        turn.get_by_label("5 of 5").check()
    assert saving.value.ok
    link(page, "History").click()
    page.locator(".entry summary").click()
    expect(link(page, "Open")).to_be_visible()
    expect(page.get_by_role("button", name="Delete")).to_have_count(0)
    expect(page.get_by_role("checkbox")).to_have_count(0)
