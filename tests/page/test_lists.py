"""Finding, and deleting, in a library and a history of more than a page."""

from playwright.sync_api import expect

from tests.support.browser import button, link


def test_the_library_is_searched_and_sorted_keeps_its_place_and_deletes_several(
    enter, organisation
):
    notes = [{"id": f"notes/{n:02}.md", "title": f"Note {60 - n}", "text": "a"} for n in range(55)]
    plans = [{"id": f"{year}/plan.md", "title": "Plän", "text": "a"} for year in ("x25", "x26")]
    organisation.ingest(notes + plans)
    page = enter(organisation)
    link(page, "Library").click()
    titles = page.locator(".listing b")
    expect(titles).to_have_count(50)

    page.get_by_label("Order").select_option("By title")
    expect(titles.first).to_have_text("Note 10")
    button(page, "Show more").click()
    titles.nth(56).scroll_into_view_if_needed()
    page.wait_for_function("Object.values(sessionStorage).some((kept) => /top.:[1-9]/.test(kept))")
    link(page, "History").click()
    expect(page.get_by_text("Nothing has been asked yet.")).to_be_visible()
    page.go_back()
    expect(titles.nth(56)).to_be_in_viewport()

    page.get_by_label("Select Note 10").check()
    page.get_by_role("searchbox").fill("plan")
    expect(titles).to_have_text(["Plän"] * 2)
    expect(page.locator(".selection button")).to_be_hidden()  # What is out of sight is unticked.
    page.reload()
    page.get_by_label("Select all").check()
    button(page, "Delete 2 documents").click()
    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_role("listitem")).to_contain_text(["x25/plan.md", "x26/plan.md"])
    button(dialog, "Delete").click()
    expect(page.get_by_text("No document matches.")).to_be_visible()
    expect(page.get_by_role("heading", name="55 documents")).to_be_visible()


def test_history_is_searched_and_sorted_keeps_what_is_open_and_deletes_several(enter, organisation):
    organisation.ingest([{"text": "Rye."}])
    with organisation.http() as http:
        for query in ("Tromsø buns", "oats", "tromso cakes"):
            http.post("/api/chat", json={"query": query, "mode": "keyword"}).raise_for_status()
    page = enter(organisation)
    link(page, "History").click()
    titles = page.locator(".listing summary b")

    page.get_by_role("searchbox").fill("tromsø")
    page.get_by_label("Order").select_option("Oldest first")
    expect(titles).to_have_text(["Tromsø buns", "tromso cakes"])
    titles.last.click()
    link(page, "Open").click()
    expect(page.get_by_role("article")).to_be_visible()
    page.go_back()
    expect(link(page, "Open")).to_be_visible()

    page.get_by_label("Select all").check()
    button(page, "Delete 2 conversations").click()
    button(page.get_by_role("dialog"), "Delete").click()
    expect(page.locator(".recent li")).to_have_text(["oats"])


def test_the_library_notices_what_comes_from_elsewhere_and_shows_the_end_of_its_path(
    enter, organisation
):
    page = enter(organisation)
    page.clock.install()
    link(page, "Library").click()
    expect(page.get_by_text("Nothing here yet.")).to_be_visible()
    organisation.ingest([{"id": "/srv/team/hr/pay.md", "title": "Pay", "text": "a"}])
    page.clock.fast_forward("10")
    expect(page.locator(".listing small")).to_contain_text("…/hr/pay.md · 1 passage")
