"""Asking, and checking the answer, with the local models."""

import re

import pytest
from playwright.sync_api import expect

from tests.support import calls
from tests.support.browser import ask, button, drop, exported, link, send
from tests.support.exports import pdf_text
from tests.support.town import DOCUMENTS, QUESTION

MARKUP = (
    "<img src=x onerror=alert(1)><script>alert(2)</script> "
    "[pay](javascript:alert(3)) ![x](http://127.0.0.1:9/x.png)"
)


@pytest.fixture(scope="module")
def town(new_organisation):
    organisation = new_organisation()
    # Outside the basic plane, so that code points and UTF-16 units differ.
    organisation.ingest([{**one, "text": f"𝄞🌉 Notes. {one['text']}"} for one in DOCUMENTS])
    organisation.ingest([{"text": "The Quince Bakery was founded by Pia Lund."}], "rumours")
    return organisation


def test_a_marker_opens_its_card_and_the_card_its_document_at_the_words(enter, town):
    page = enter(town)
    turn = ask(page, QUESTION)
    claim = turn.locator(".claim.high", has_text="She was born in Tromsø")
    card = turn.locator(".card", has_text="She was born")
    expect(card.get_by_role("blockquote")).to_be_hidden()

    expect(turn.locator(".plan li").last).to_contain_text("Where was Ilse Varga born?")

    claim.get_by_role("button").press("Enter")

    expect(card.locator("summary")).to_be_focused()
    expect(card.locator("summary")).to_contain_text(re.compile(r"Ilse Varga.*Key.*\d+%"))
    expect(card.get_by_role("definition").first).to_have_text("Where was Ilse Varga born?")
    button(card, "Open the document").click()
    reader = page.get_by_role("dialog")
    expect(reader.locator("mark")).to_have_text(
        "𝄞🌉 Notes. Ilse Varga was a civil engineer. She was born in Tromsø in 1889."
    )
    reader.get_by_text("Related passages").click()
    reader.get_by_role("button", name="Larkspur Bridge").click()
    expect(reader.locator("mark")).to_contain_text("steel footbridge")
    page.keyboard.press("Escape")
    expect(button(card, "Open the document")).to_be_focused()


def test_it_says_what_is_missing(enter, town):
    turn = ask(enter(town), "Who owns the zeppelin?")
    expect(turn.locator(".verdict")).to_have_text("Not answered")
    expect(turn.locator(".prose").get_by_role("listitem").first).to_contain_text("zeppelin")


def test_a_follow_up_says_how_it_was_read(enter, town):
    page = enter(town)
    ask(page, "Who designed the Larkspur Bridge?")
    expect(ask(page, "Where was she born?")).to_contain_text(re.compile("Understood as.*Varga"))
    expect(ask(page, "and the year?")).to_contain_text("Read together with the question before")


def test_collections_mode_and_filters_are_sent_and_kept(enter, town):
    page = enter(town)
    options = page.get_by_role("button", name="Search options")
    options.click()
    page.get_by_label("rumours").check()
    page.get_by_label("default").uncheck()
    page.get_by_label("Mode").select_option("Hybrid search")
    expect(ask(page, "Who founded the Quince Bakery?").locator(".prose")).to_contain_text("Pia")

    options.click()
    page.get_by_label("rumours").uncheck()
    page.get_by_label("Metadata").fill("kind = place, year=1975")
    prose = ask(page, "Who founded the Quince Bakery?").locator(".prose")
    expect(prose).to_contain_text("Omar Reyes")
    expect(prose).not_to_contain_text("Pia")
    page.reload()
    expect(options).to_contain_text("Hybrid search · All collections · 1 filter")


def test_dates_speakers_and_ranges_are_sent_kept_and_shown(enter, organisation):
    organisation.ingest(calls.CALLS)
    page = enter(organisation)
    options = page.get_by_role("button", name="Search options")
    options.click()
    page.get_by_label("Dated from").fill("2026-03-04")
    page.get_by_label("Dated until").fill("2026-03-01")
    expect(page.locator(".options input:invalid")).to_have_count(1)
    typed = {"Dated until": "2026-03-10", "Metadata": "number>1, number<=10"}
    page.get_by_role("combobox", name="Speakers").fill("Sam")
    for label, value in typed.items():
        page.get_by_label(label).fill(value)
    turn = ask(page, calls.QUESTION)
    expect(turn.locator(".prose")).to_contain_text("55,000")
    expect(turn.locator(".card summary")).to_contain_text(["Mar 10, 2026"])

    page.reload()
    expect(options).to_contain_text("4 filters")
    for label, value in typed.items():
        expect(page.get_by_label(label)).to_have_value(value)
    expect(page.get_by_label("Speakers chosen")).to_have_text("Sam")
    link(page, "Library").click()
    page.get_by_text("dated Mar 3, 2026 as given").click()
    expect(page.locator(".reader header")).to_contain_text("Mar 3, 2026")


def test_a_conversation_keeps_to_its_collection(enter, organisation):
    for name in ("default", "legal"):
        organisation.ingest(DOCUMENTS, name)
    page, url = enter(organisation), organisation.server.url
    options = page.get_by_role("button", name="Search options")
    with organisation.http() as http, organisation.http("admin") as admin:
        for name, scope in (("usual", {}), ("scoped", {"collections": ["legal"]})):
            asked = {"query": "steel", "mode": "keyword", "conversationId": name, **scope}
            http.post("/api/chat", json=asked).raise_for_status()
        page.goto(f"{url}/#/conversations/usual")
        expect(options).to_contain_text("By keyword · default")
        page.goto(f"{url}/#/library/default")
        expect(page.get_by_role("heading", name="3 documents")).to_be_visible()

        page.goto(f"{url}/#/conversations/scoped")
        expect(options).to_contain_text("legal")
        drop(page, "may.txt")
        expect(page.get_by_text("1 file ready")).to_be_visible()
        link(page, "New question").click()
        expect(options).to_contain_text("default")
        options.click()
        page.get_by_label("legal").check()
        drop(page, "june.txt")
        page.get_by_role("dialog").get_by_label("Collection").select_option("legal")
        button(page, "Add").click()
        expect(page.get_by_role("heading", name="5 documents")).to_be_visible()
        sizes = [one["documentCount"] for one in http.get("/api/collections").json()["collections"]]
        assert sizes == [3, 5]

        assert admin.delete("/api/collections/legal").status_code == 204
    page.goto(f"{url}/#/conversations/scoped")
    expect(options).to_contain_text("By keyword · legal")
    expect(page.locator(".prose")).to_contain_text("This answer is hidden")
    send(page, "bread")
    expect(page.get_by_role("alert")).to_contain_text("legal")


def test_an_admin_reads_and_rates_a_users_conversation_but_does_not_continue_it(enter, town):
    with town.http("bo") as bo:
        run = bo.post("/api/chat", json={"query": "rye buns", "mode": "keyword"}).json()
        bo.post(f"/api/runs/{run['runId']}/feedback", json={"rating": 5, "comment": "Tasty."})
        page = enter(town, "admin")
        link(page, "History").click()
        page.get_by_text("rye buns").click()
        link(page, "Open").click()
        expect(page.get_by_text("Only bo can continue")).to_be_visible()
        expect(page.get_by_role("textbox", name="Question")).to_have_count(0)
        with page.expect_response("**/feedback") as saving:
            page.get_by_text("2 of 5").click(force=True)
        assert saving.value.json()["feedback"] == {"rating": 2}
        assert bo.get(f"/api/runs/{run['runId']}").json()["feedback"]["rating"] == 5


def test_an_answer_exports_in_three_formats(enter, town):
    turn = ask(enter(town), QUESTION)
    expect(turn.locator(".menu button")).to_have_text(["Markdown", "HTML", "PDF"])
    for label, suffix in (("Markdown", ".md"), ("HTML", ".html"), ("PDF", ".pdf")):
        saved = exported(turn, label)
        assert saved.suggested_filename.endswith(suffix)
        content = saved.path().read_bytes()
        if label == "PDF":
            content = pdf_text(content).encode()
        assert "She was born in Tromsø".encode() in content


def test_markup_stays_text_in_every_view_and_in_the_export(enter, organisation, tmp_path):
    text = f"The gate's code is 4417 {MARKUP} as the keeper wrote."
    organisation.ingest([{"id": f"a/b?{MARKUP}", "title": MARKUP, "text": text}])
    page = enter(organisation)
    page.on("dialog", lambda dialog: pytest.fail(f"A script ran: {dialog.message}"))

    def holds_it_as_text(scope):
        expect(scope).to_contain_text("<script>alert(2)</script>")
        assert scope.locator("img, script, a[href^=javascript]").count() == 0

    turn = ask(page, "What is the gate's code? <script>alert(2)</script>")
    holds_it_as_text(turn.locator(".prose"))
    holds_it_as_text(turn)
    exported(turn, "HTML").save_as(tmp_path / "answer.html")
    turn.locator(".card summary").click()
    button(turn, "Open the document").click()
    holds_it_as_text(page.get_by_role("dialog").locator(".text"))
    page.keyboard.press("Escape")
    for name, heading in (("Inspect", "Timeline"), ("History", "History"), ("Library", "Library")):
        link(page, name).click()
        expect(page.get_by_role("heading", name=heading)).to_be_visible()
        holds_it_as_text(page.get_by_role("main"))
    page.goto((tmp_path / "answer.html").as_uri())
    holds_it_as_text(page.locator("body"))


def test_a_rated_run_shows_in_history_inspection_and_analytics(enter, organisation):
    organisation.ingest(DOCUMENTS)
    page = enter(organisation)
    with page.expect_response("**/feedback"):
        ask(page, QUESTION).get_by_label("4 of 5").check()
    page.reload()
    expect(page.get_by_label("4 of 5")).to_be_checked()

    link(page, "Inspect").click()
    expect(page.locator(".timeline")).to_contain_text(re.compile("Plan.*Ilse Varga born.*Verify"))
    expect(page.get_by_role("row", name="Kept Larkspur Bridge").first).to_be_visible()
    expect(page.get_by_role("row", name="Rejected Ilse Varga").first).to_be_visible()
    expect(page.get_by_role("row", name="evaluation Judge").first).to_be_visible()

    link(page, "Analytics").click()
    expect(page.get_by_role("figure", name="Rating")).to_contain_text("Several parts4")

    link(page, "History").click()
    for tab in ("Runs", "Conversations"):
        link(page, tab).click()
        expect(link(page, tab)).to_have_attribute("aria-current", "page")
        page.locator(".entry summary").click()
        expect(page.get_by_label("Search terms")).to_contain_text("Where was Ilse Varga born?")
    button(page, "Delete").click()
    button(page.get_by_role("dialog"), "Delete").click()
    expect(page.get_by_text(QUESTION, exact=True)).to_have_count(0)


def test_every_view_fits_a_phone_and_names_its_controls(enter, town):
    page = enter(town)
    page.set_viewport_size({"width": 360, "height": 700})
    ask(page, QUESTION).locator(".card summary").first.click()

    def check():
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        outline = page.locator("body").aria_snapshot()
        assert not re.findall(
            r"- (?:button|link|textbox|combobox|radio|checkbox):?$", outline, re.M
        )

    check()
    link(page, "Inspect").click()
    expect(page.get_by_role("row", name="evaluation Judge").first).to_be_visible()
    check()
    for name in ("Library", "History", "Analytics"):
        button(page, "Menu").click()
        link(page, name).click()
        expect(page.get_by_role("heading", name=name, exact=True)).to_be_visible()
        check()


@pytest.mark.parametrize(
    ("text", "html"),
    [
        (
            "**a** *b* _c_ `d*e*`",
            "<p><strong>a</strong> <em>b</em> <em>c</em> <code>d*e*</code></p>",
        ),
        (
            r"snake_case_name, 2 * 3 * 4, \[1\] \<b>",
            "<p>snake_case_name, 2 * 3 * 4, [1] &lt;b&gt;</p>",
        ),
        ("## Title\none\ntwo", "<h3>Title</h3><p>one two</p>"),
        (
            "- a\n  - b\n\n- c",
            "<ul><li><p>a</p><ul><li><p>b</p></li></ul></li><li><p>c</p></li></ul>",
        ),
        ("3. a\n\nafter", "<ol><li><p>a</p></li></ol><p>after</p>"),
        ("````sh\n```\n[1] **x**\n````", "<pre><code>```\n[1] **x**</code></pre>"),
        ("```\nstill being written", "<pre><code>still being written</code></pre>"),
        ("> a\n> b\n\n---", "<blockquote><p>a b</p></blockquote><hr>"),
        (
            "|a|b|\n|-|-|\n|1\\|2|3|",
            "<table><thead><tr><th>a</th><th>b</th></tr></thead>"
            "<tbody><tr><td>1|2</td><td>3</td></tr></tbody></table>",
        ),
    ],
)
def test_markdown(tab, server, text, html):
    tab.goto(server.url)
    drawn = tab.evaluate(
        """async (text) => {
            const { answerText } = await import("./page/scripts/ask/answer.js");
            return answerText({ text }).innerHTML;
        }""",
        text,
    )
    assert re.sub(r' [a-z]+="[^"]*"|</?(?:span|div)[^>]*>| (?= )', "", drawn) == html
