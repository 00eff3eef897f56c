"""A browser has one session, and every tab follows it."""

from playwright.sync_api import expect

from tests.support.browser import button

# As a frozen tab would be.
DEAFEN = """for (const type of ["storage", "focus", "pageshow", "visibilitychange"])
    addEventListener(type, (event) => event.stopImmediatePropagation(), { capture: true })"""


def another_tab(page, url, script=""):
    other = page.context.new_page()
    other.add_init_script(script)
    other.goto(url)
    return other


def shows(page, organisation):
    expect(page.locator(".account")).to_contain_text(f"ada · {organisation.name}")


def upload(page, name):
    with page.expect_file_chooser() as choosing:
        button(page, "Choose files").click()
    choosing.value.set_files({"name": name, "mimeType": "text/plain", "buffer": b"Hello."})


def test_tabs_follow_and_one_that_missed_the_news_never_acts_as_the_next_person(
    enter, new_organisation
):
    old, new = new_organisation(), new_organisation()
    first = enter(old)
    stale = another_tab(first, f"{old.server.url}/#/library", DEAFEN)
    shows(stale, old)
    assert old.key() not in stale.evaluate("JSON.stringify(localStorage)")
    stale.evaluate("sessionStorage.draft = 'Private'")
    sent = []
    stale.route("**/api/documents?*replace=*", lambda route: sent.append(route))
    with stale.expect_request("**/api/documents?*replace=*"):
        upload(stale, "under-way.txt")
    upload(stale, "waiting.txt")

    button(first, "Sign out").click()
    first.get_by_label("Remember me").check()
    first.get_by_label("API key").fill(new.key())
    first.keyboard.press("Enter")
    shows(first, new)
    shows(stale, old)
    sent[0].continue_()

    shows(stale, new)
    expect(stale.get_by_text("this tab stopped sending its files")).to_be_visible()
    assert stale.evaluate("[sessionStorage.draft, location.hash]") == [None, ""]
    assert [route.request.headers["authorization"] for route in sent] == [f"Bearer {old.key()}"]
    with new.http() as http:
        assert http.get("/api/documents").json()["documents"] == []

    button(stale, "Sign out").click()

    for page in (first, stale):
        expect(page.get_by_label("API key")).to_be_visible()
        assert page.evaluate("localStorage.length + sessionStorage.length") == 0
