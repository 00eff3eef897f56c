"""A laptop's server, which any page in the same browser could try to reach."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import ask, button
from tests.support.http import get
from tests.support.papers import typeset
from tests.support.processes import Server

# As a form could send it, with no preflight.
ADD_A_DOCUMENT = """(url) => fetch(`${url}/api/documents`, {
    method: "POST",
    mode: "no-cors",
    body: JSON.stringify({ collection: `from-${location.port}`, documents: [{ text: "Hello." }] }),
}).then(() => {})"""
LIST_COLLECTIONS = "(url) => fetch(`${url}/api/collections`).then((r) => r.status, () => 'refused')"


@pytest.fixture(scope="module")
def laptop(listed_site, tmp_path_factory):
    data = tmp_path_factory.mktemp("laptop") / "data"
    with Server(data, PONDER_CORS_ORIGINS=listed_site) as server:
        yield server.ready()


def test_the_page_asks_for_no_key_and_says_in_words_that_a_pdf_is_gone(tab, laptop):
    pdf = typeset("The ferry to Vardø leaves at noon.")
    with laptop.http() as http:
        http.post("/api/documents", files={"files": ("a b.pdf", pdf)}).raise_for_status()
    tab.goto(laptop.url)

    card = ask(tab, "When does the ferry to Vardø leave?").locator(".card")

    card.locator("summary").click()
    with laptop.http() as http:
        http.delete("/api/documents/a b.pdf").raise_for_status()
    button(card, "PDF, page 1").click()
    expect(tab.get_by_text("This document is no longer in the library.")).to_be_visible()


def test_only_a_listed_site_can_drive_it(tab, laptop, listed_site, unlisted_site):
    for site, reads in ((unlisted_site, "refused"), (listed_site, 200)):
        tab.goto(site)
        tab.evaluate(ADD_A_DOCUMENT, laptop.url)
        assert tab.evaluate(LIST_COLLECTIONS, laptop.url) == reads

    held = get(f"{laptop.url}/api/collections").json()["collections"]
    added = [one["name"] for one in held if one["name"] != "default"]
    assert added == [f"from-{listed_site.rpartition(':')[2]}"]
