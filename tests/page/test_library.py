"""Signing in, and keeping the library."""

from playwright.sync_api import expect

from tests.support.browser import ask, button, drop, link
from tests.support.town import DOCUMENTS


def file(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content.encode()}


def test_the_page_is_served_under_a_strict_policy(organisation):
    with organisation.http() as http:
        for path in ("/", "/page/index.html", "/page/scripts/main.js"):
            policy = http.get(path).headers["content-security-policy"]
            assert "default-src 'none'" in policy
            assert "unsafe" not in policy
        assert http.get("/page/nothing.js").status_code == 404


def test_a_wrong_key_is_asked_for_again(tab, organisation):
    tab.goto(organisation.server.url)
    tab.get_by_label("API key").fill("wrong-key")
    button(tab, "Continue").click()
    expect(tab.get_by_text("That key was not accepted.")).to_be_visible()

    tab.get_by_label("API key").fill(organisation.key())
    button(tab, "Continue").click()
    expect(button(tab, "Sign out")).to_be_visible()


def test_a_few_files_do_not_wait_for_many_that_were_added_before(enter, organisation):
    page, held = enter(organisation), []
    link(page, "Add documents").click()
    page.route("**/api/documents?*skipCredentials*", lambda route: held.append(route), times=1)
    for files in ([file(f"{n}.md", "Many.") for n in range(11)], [file("note.md", "Just one.")]):
        with page.expect_file_chooser() as choosing:
            button(page, "Choose files").click()
        choosing.value.set_files(files)
    expect(page.get_by_label("Uploads").locator("li", has_text="note.md")).to_contain_text("Added")
    held[0].abort()


def test_an_empty_library_leads_to_uploading_and_each_file_has_its_outcome(enter, organisation):
    page = enter(organisation)
    link(page, "Add documents").click()
    with page.expect_file_chooser() as choosing:
        button(page, "Choose files").click()
    good = file("Fähre “neu”.md", "# Ferries\n\nThe ferry to Vardø leaves at noon.")
    choosing.value.set_files([good, file("torn.docx", "not a zip"), file("old.doc", "?")])

    uploads = page.get_by_label("Uploads")
    expect(uploads.get_by_role("status")).to_have_text("1 file ready · 2 failed")
    expect(uploads.locator("li", has_text="Fähre")).to_contain_text("Added · 1 passage")
    expect(uploads.locator("li", has_text="torn.docx")).to_contain_text("corrupt")
    expect(uploads.locator("li", has_text="old.doc")).to_contain_text("Save it as .docx")
    expect(button(page, "Delete Ferries")).to_be_visible()
    link(page, "Ask a question").click()
    expect(ask(page, "When does the ferry leave?").locator(".prose")).to_contain_text("noon")


def test_an_empty_library_notices_documents_that_come_from_elsewhere(enter, organisation):
    page = enter(organisation)
    expect(link(page, "Add documents")).to_be_visible()
    organisation.ingest(DOCUMENTS)
    expect(link(page, "3 documents")).to_be_visible()


def test_a_new_collection_is_kept_and_has_its_own_uploads_and_questions(enter, organisation):
    organisation.ingest(DOCUMENTS[:1])
    page = enter(organisation)
    link(page, "Library").click()
    button(page, "New collection").click()
    page.get_by_label("Name").fill("minutes")
    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name="minutes")).to_have_attribute("aria-current", "page")
    tabs, uploads = page.get_by_label("Collections"), page.get_by_label("Uploads")
    tabs.get_by_text("default").click()
    expect(page.get_by_role("heading", name="1 document")).to_be_visible()
    tabs.get_by_text("minutes").click()
    expect(page.get_by_role("heading", name="0 documents")).to_be_visible()
    page.route("**/api/jobs/**", lambda route: None, times=1)  # So that it is still under way.

    with page.expect_request("**/api/jobs/**"):
        drop(page, "may.txt")
    page.reload()

    expect(uploads).to_contain_text("1 file ready")
    tabs.get_by_text("default").click()
    expect(uploads).to_be_hidden()
    page.go_back()
    link(uploads, "Ask a question").click()
    expect(page.get_by_role("button", name="Search options")).to_contain_text("minutes")
    with organisation.http() as http:
        assert http.get("/api/documents/may.txt?collection=minutes").status_code == 200


def texts_held(organisation, user="ada"):
    with organisation.http(user) as http:
        ids = [document["id"] for document in http.get("/api/documents").json()["documents"]]
        return {name: http.get(f"/api/documents/{name}").json()["text"] for name in ids}


def test_a_folder_keeps_its_paths_and_skips_what_the_command_does(enter, organisation, tmp_path):
    taken = ["a/notes.txt", "b/notes.txt"]
    left = [".git/x.txt", "b/build/x.txt", "venv/pyvenv.cfg", "venv/lib/x.py", "package-lock.json"]
    left += ["logo.png", "cat.gif", "core"]
    files = {name: f"These are in {name}." for name in taken + left}
    files |= {"a/database.yml": "password: tr0ub4dor"}
    for name, text in files.items():
        (tmp_path / "team" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "team" / name).write_text(text)
    (tmp_path / "team/.gitignore").write_text("build/", "utf-16")
    page = enter(organisation)
    link(page, "Library").click()

    page.locator("[webkitdirectory]").set_input_files(tmp_path / "team")

    uploads = page.get_by_label("Uploads")
    expect(uploads.get_by_role("status")).to_have_text("2 files ready · 8 skipped")
    expect(uploads.locator("li", has_text="team/b/build/")).to_contain_text(".gitignore lists it")
    expect(uploads.locator("li", has_text="database.yml")).to_contain_text("holds credentials")
    assert list(texts_held(organisation)) == [f"team/{name}" for name in taken]


def test_files_of_one_name_are_both_kept_until_one_is_chosen_to_replace(enter, organisation):
    page = enter(organisation)
    link(page, "Library").click()
    page.locator("[multiple]").set_input_files([file("deal.txt", "Old."), file("deal.txt", "New.")])

    rows = page.get_by_label("Uploads").locator("li")
    expect(rows).to_contain_text(["so this one is “deal (2).txt”", "Added"])
    assert texts_held(organisation) == {"deal (2).txt": "New.", "deal.txt": "Old."}

    button(page, "Replace deal.txt").click()
    expect(rows).to_contain_text(["Added", "Replaced"])
    expect(page.get_by_role("heading", name="1 document")).to_be_visible()
    assert texts_held(organisation) == {"deal.txt": "New."}


def test_readers_are_set_for_a_document_and_for_its_collection(enter, organisation):
    organisation.ingest(DOCUMENTS)
    page = enter(organisation)
    link(page, "Library").click()
    for opener, left_to_bo in (("Who can read Quince Bakery", 2), ("Who can read", 0)):
        button(page, opener).click()
        page.get_by_label("Only certain people").check()
        page.get_by_role("textbox", name="Readers").fill("ada")
        button(page, "Save").click()
        expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("'ada'")
        page.get_by_role("textbox", name="Readers").fill("user:ada")
        button(page, "Save").click()
        expect(page.get_by_text("Only user:ada")).to_have_count(1 if left_to_bo else 2)
        assert len(texts_held(organisation, "bo")) == left_to_bo


def test_deleting_asks_first_and_a_past_answer_says_that_its_source_is_gone(enter, organisation):
    organisation.ingest(DOCUMENTS)
    page = enter(organisation)
    ask(page, "Who founded the Quince Bakery?")
    link(page, "Library").click()
    for choice in ("Keep", "Delete"):
        button(page, "Delete Quince Bakery").click()
        button(page.get_by_role("dialog"), choice).click()
    expect(page.get_by_role("heading", name="2 documents")).to_be_visible()

    page.go_back()
    expect(page.locator(".prose")).to_contain_text("a document that was deleted")
    expect(page.get_by_text("Omar Reyes")).to_have_count(0)
    expect(page.get_by_text("(hidden)")).to_have_count(0)
    link(page, "Inspect").click()
    expect(page.get_by_role("heading", name="Timeline")).to_be_visible()
    expect(page.get_by_text("(hidden)")).to_have_count(0)


def test_a_reader_is_offered_nothing_that_it_may_not_do(enter, organisation):
    organisation.ingest(DOCUMENTS)
    page = enter(organisation, "reader")
    link(page, "Library").click()
    expect(page.get_by_role("heading", name="3 documents")).to_be_visible()
    expect(page.get_by_role("button", name="Delete")).to_have_count(0)
    expect(button(page, "Choose files")).to_have_count(0)
    expect(page.get_by_role("checkbox")).to_have_count(0)
    drop(page, "may.txt")
    expect(page.get_by_label("Uploads")).to_be_hidden()
