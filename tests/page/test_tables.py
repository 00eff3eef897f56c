"""An answer from a table, and the sheet that its citations open."""

import io

import openpyxl
import pytest
from playwright.sync_api import expect

from ponder.codec import to_json
from tests.support.browser import button, link
from tests.support.workings import tabled

# Outside the basic plane, so that code points and UTF-16 units differ.
SALES = "Id,Shop,Sum\n" + "".join(f"{n},{'𝄞' if n % 2 else 'n/a'},{n}0\n" for n in range(2, 221))
PIERS = "| Pier | Keeper |\n| --- | --- |\n| **East** | [Odile](odile.md) |\n| West | Bo |"


def workbook():
    book, file = openpyxl.Workbook(), io.BytesIO()
    for sheet, name in ((book.active, "Ada"), (book.create_sheet("Night"), "Bo")):
        for row in (["Name", "Age"], [name, 31], ["Cy", 44]):
            sheet.append(row)
    book.save(file)
    return file.getvalue()


@pytest.fixture(scope="module")
def shop(new_organisation):
    """The organisation, a run of its, and the text of its sales."""
    organisation = new_organisation()
    files = {"sales.csv": SALES, "piers.md": PIERS, "staff.xlsx": workbook()}
    with organisation.http() as http:
        sent = http.post("/api/documents", files=[("files", file) for file in files.items()])
        sent.raise_for_status()
        run = http.post("/api/chat", json={"query": "Odile", "mode": "keyword"}).json()
        return organisation, run, http.get("/api/documents/sales.csv").json()["text"]


@pytest.fixture
def show(enter, shop):
    """Puts an answer in the place of the run's own, and gives the page."""
    organisation, run, _ = shop
    page = enter(organisation)

    def show(written):
        reply = {**run, "answer": to_json(written.answer)}
        page.route(f"**/api/runs/{run['runId']}", lambda route: route.fulfill(json=reply))
        link(page, "New question").click()
        link(page, "Odile").click()
        return page

    return show


def cite(run, number, name, text, quote):
    citation, start = run.answer.citations[number - 1], text.index(quote)
    citation.document_id = citation.source = name
    citation.quote, citation.start, citation.end = quote, start, start + len(quote)


def opened(page, number):
    page.keyboard.press("Escape")
    button(page.locator(".prose table"), f"Source {number}").click()
    button(page.locator(".card").nth(number - 1), "Open the document").click()
    return page.get_by_role("dialog")


def test_an_answer_has_its_table_and_its_chart(show):
    page = show(tabled(more=9))
    cells = page.locator(".prose tbody tr").nth(1).get_by_role("cell")
    expect(cells).to_have_text(["North | East", "", "£0.00", "Source 2"])
    expect(cells.nth(2)).to_have_css("text-align", "right")
    expect(page.locator("figcaption")).to_have_text("Profit (3 of 12)")
    expect(page.locator("figure li").last).to_have_text("South-£100.00")
    gain, _, loss = (bar.bounding_box() for bar in page.locator("figure i").all())
    assert gain["x"] == pytest.approx(loss["x"] + loss["width"], abs=1)
    assert gain["width"] == pytest.approx(3 * loss["width"], abs=1)
    expect(page.locator(".menu button").last).to_have_text("CSV, first 3 rows")

    button(cells, "Source 2").click()
    card = page.locator(".card[open]")
    expect(card.locator("summary")).to_contain_text("Sales Q1 · row 12")
    expect(card.locator(".cells dt")).to_have_text(["Region", "Profit"])
    expect(card.locator(".cells dd")).to_have_text(["North | East", "£0.00"])

    show(tabled(chart="CHART_LINE"))
    expect(page.locator("figure").get_by_role("img")).to_have_accessible_name(
        "A line from West: £300.00 to South: -£100.00. "
        "Highest is West: £300.00, and lowest South: -£100.00."
    )
    page.set_viewport_size({"width": 320, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_a_row_opens_in_its_grid_and_is_marked_only_if_it_is_still_there(show, shop):
    run, sales, row = tabled(), shop[2], "| Id: 110 | Shop: n/a | Sum: 1100 |"
    cite(run, 1, "sales.csv", sales, row)
    cite(run, 2, "sales.csv", sales, row)
    run.answer.citations[1].quote = row.replace("1100", "7100")
    cite(run, 3, "piers.md", PIERS, PIERS.split("\n")[2])
    page, urls = show(run), []
    page.on("request", lambda request: urls.append(request.url))

    reader = opened(page, 1)
    marked, numbers = reader.locator("tr[aria-current]"), reader.locator("tbody th")
    expect(marked.locator("*:is(th, td)")).to_have_text(["110 (cited)", "110", "", "1100"])
    expect(marked).to_be_in_viewport()
    expect(reader.locator("thead th").last).to_be_in_viewport()
    for side in ("earlier", "later"):
        button(reader, f"Show {side} rows").click()
        expect(button(reader, f"Show {side} rows")).to_be_hidden()
    assert [int(text.split()[0]) for text in numbers.all_text_contents()] == list(range(2, 221))

    expect(opened(page, 2)).to_contain_text("no longer at this place")
    expect(marked).to_have_count(0)

    opened(page, 3)
    expect(marked.locator("td")).to_have_text(["East", "Odile"])
    expect(page.locator(".cells").last.locator("dt, dd")).to_have_text(
        ["Pier", "East", "Keeper", "Odile"]
    )
    assert [url for url in urls if "/api/documents/" in url] == []

    page.keyboard.press("Escape")
    link(page, "Library").click()
    page.locator("button.named", has_text="staff.xlsx").click()
    expect(reader.get_by_role("cell").first).to_have_text("Ada")
    reader.get_by_role("combobox").select_option(label="Table 2 · Night")
    expect(reader.get_by_role("cell").first).to_have_text("Bo")
    button(reader, "Show text").click()
    expect(reader).to_contain_text("| Name: Bo | Age: 31 |")
