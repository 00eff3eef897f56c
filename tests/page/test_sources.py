"""The Sources screen, and a citation's way back to its original."""

from playwright.sync_api import expect

from tests.support.browser import button, link
from tests.support.places import WebServer, Website


def test_an_admin_adds_mends_and_removes_a_source(enter, organisation, tmp_path):
    host = organisation.server.source_host
    with WebServer(tmp_path, port=int(host.partition(":")[2])) as web:
        site = Website(web.root).put({"a.md": "Omar Reyes keeps the lighthouse.", "<b>.pdf": "No"})
        page = enter(organisation, "admin")
        link(page, "Sources").click()
        button(page, "Add a source").click()
        page.get_by_label("Address").first.fill(str(tmp_path))
        page.keyboard.press("Enter")
        expect(page.get_by_role("dialog")).to_contain_text("PONDER_SOURCE_FOLDERS")
        expect(page.get_by_role("alert").locator("code")).to_contain_text("ponder sources add")
        page.get_by_label("Address").first.fill(web.url)
        button(page, "Add").click()
        card = page.locator(".connected > li")
        card.get_by_text("1 could not be read").click()
        expect(card.get_by_text("<b>.pdf", exact=True)).to_be_visible()
        expect(card).to_contain_text("1 added")

        button(card, "Change").click()
        page.get_by_label("Readers").fill("group:blue")
        button(page, "Save").click()
        expect(card).to_contain_text("Only group:blue")

        link(page, "Library").click()
        page.locator("button.named").click()
        expect(link(page, f"{web.url}/a.md")).to_have_attribute("href", f"{web.url}/a.md")
        button(page, "Close").click()
        link(page, "Sources").click()

        site.put({"a.md": None})
        button(card, "Sync now").click()
        button(card, "Drop 1 missing file").click()
        button(page, "Delete").click()
        expect(card).to_contain_text("1 dropped")
        button(card, "Remove").click()
        expect(page.get_by_role("dialog")).to_contain_text("0 documents will be deleted")
        button(page.get_by_role("dialog"), "Remove").click()
        expect(card).to_have_count(0)
