"""Reading exports back, as a viewer of each format would."""

import re

import lxml.html
import pypdfium2
from markdown_it import MarkdownIt

INERT_TAGS = """body main section h1 h2 h3 p blockquote ul ol li table thead tbody tr th td strong
    em code pre mark figure figcaption bdi svg rect line circle""".split()  # noqa: SIM905


def squeezed(text):
    """Without white space, which layout adds and takes."""
    return "".join(text.split())


def body_of(content, extension):
    page = content.decode()
    if extension == "md":
        page = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(page)
    return lxml.html.document_fromstring(page).body


def pdf_text(content):
    pages = pypdfium2.PdfDocument(content)
    # PDFium marks a hyphen at the end of a line.
    return "".join(page.get_textpage().get_text_range() for page in pages).replace("\ufffe", "-")


READERS = {
    "md": lambda content: squeezed(body_of(content, "md").text_content()),
    "html": lambda content: squeezed(body_of(content, "html").text_content()),
    "pdf": lambda content: squeezed(pdf_text(content)),
}


def active_markup(content, extension):
    """Whatever could run, load or lead out of the file."""
    if extension == "pdf":
        return re.findall(rb"/(?:URI|JavaScript|Launch|EmbeddedFile|Subtype ?/Image)\b", content)
    return [
        lxml.html.tostring(element)
        for element in body_of(content, extension).iter()
        if element.tag not in INERT_TAGS
        and not re.fullmatch(r"#source-\d+", element.get("href", ""))
    ]
