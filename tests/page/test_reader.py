"""A citation, opened in its document."""

import io
import re

from PIL import Image, ImageChops
from playwright.sync_api import expect

from tests.support.browser import ask, button
from tests.support.containers import zipped
from tests.support.papers import typeset


def upload(organisation, name, content):
    with organisation.http() as http:
        sent = http.post("/api/documents?replace=true", files={"files": (name, content)})
        sent.raise_for_status()


def test_a_pdf_opens_at_its_page_with_the_words_marked_on_it(enter, organisation):
    ferry = "#text(fill: red)[The ferry to Vardø leaves at noon.]"
    pdf = typeset(f"The harbour has two piers. #pagebreak() #v(5cm) #h(3cm) {ferry}")
    upload(organisation, "papers.zip", zipped({"boats/timetable.pdf": pdf}))
    page = enter(organisation)
    card = ask(page, "When does the ferry to Vardø leave?").locator(".card")
    card.locator("summary").get_by_text("page 2").click()

    with page.expect_popup() as opening:
        button(card, "PDF, page 2").click()
    opening.value.wait_for_url(re.compile(r"^blob:.*#page=2$"))
    assert opening.value.evaluate("document.contentType") == "application/pdf"
    opening.value.close()  # Behind another tab, the page draws only once a second.

    button(card, "Open the document").click()
    reader = page.get_by_role("dialog")
    expect(reader.locator("mark")).to_be_in_viewport()
    sheet, mark = reader.get_by_alt_text("Page 2"), reader.locator("mark").bounding_box()
    picture, origin = Image.open(io.BytesIO(sheet.screenshot())), sheet.bounding_box()
    reds, greens, _ = picture.convert("RGB").split()
    red = ImageChops.subtract(reds, greens).point(lambda excess: excess > 80).getbbox()
    left, top = mark["x"] - origin["x"], mark["y"] - origin["y"]
    marked = (left, top, left + mark["width"], top + mark["height"])
    assert all(abs(ink - edge) < 9 for ink, edge in zip(red, marked, strict=True)), (red, marked)

    button(reader, "Previous page").click()
    expect(reader.get_by_alt_text("Page 1")).to_be_visible()
    expect(reader.locator("mark")).to_have_count(0)
    button(reader, "Previous passage").click()
    button(reader, "Show text").click()
    expect(reader.locator("mark")).to_have_text("The harbour has two piers.")


def test_an_old_citation_says_that_its_document_has_changed(enter, organisation):
    upload(organisation, "ferry.md", "The ferry to Vardø leaves at noon.")
    page = enter(organisation)
    card = ask(page, "When does the ferry to Vardø leave?").locator(".card")
    expect(card).not_to_contain_text("changed")
    upload(organisation, "ferry.md", "Bring a coat.\n\nThe ferry to Vardø leaves at six.")

    page.reload()

    card.get_by_text("changed since").click()
    button(card, "Open the document").click()
    reader = page.get_by_role("dialog")
    expect(reader).to_contain_text("has changed since it was quoted")
    expect(reader).to_contain_text("no longer has the words")
    expect(reader.locator("mark")).to_have_text("The ferry to Vardø leaves at six.")


HANDBOOK = r"""# Pay 💷 at *Acme*

* **Ask** [the `pay` team](https://example.com/a_(b)), not [Bo](javascript:go) or ~~Cy~~.
* snake_case_name, 2 * 3 * 4, \*starred\*, docs/**/a/** and `*.md`
* *Unclosed **Di** too

| Role | Start | Later |
| ---- | ----: | ----- |
| _Cook_ || £750 |

```
**as typed**
```
"""


def test_markdown_is_drawn_and_just_the_quoted_words_are_marked(enter, organisation):
    for name in ("pay.md", "pay.txt"):
        upload(organisation, name, HANDBOOK)
    page = enter(organisation)
    text = page.get_by_role("dialog").locator(".text")

    def read(name, quote):
        page.evaluate(
            """async ([place, quote]) => {
                document.querySelector("dialog")?.remove();
                (await import("./page/scripts/reader.js")).openReader(place, { quote });
            }""",
            [{"documentId": name, "collection": "default", "start": HANDBOOK.index(quote)}, quote],
        )

    read("pay.md", "team](https://example.com/a_(b)), not [B")
    expect(text).to_have_text(
        "Pay 💷 at Acme • Ask the pay team, not Bo or Cy. "
        "• snake_case_name, 2 * 3 * 4, *starred*, docs/**/a/** and *.md "
        "• *Unclosed Di too RoleStartLaterCook£750 **as typed**"
    )
    assert "".join(text.locator("mark").all_text_contents()) == "team, not B"
    expect(text.locator("a")).to_have_attribute("href", "https://example.com/a_(b)")
    expect(text.locator("em, strong, s")).to_have_text(["Acme", "Ask", "Cy", "Di", "Cook"])
    expect(text.locator("td")).to_have_text(["Cook", "", "£750"])

    read("pay.txt", "**Ask**")
    expect(text.locator("mark")).to_have_text("**Ask**")
