import io
import zipfile

from hypothesis import given
from hypothesis import strategies as st

from ponder_retrieval.reading import read_file


def book(chapters, order=None, others=None):
    items = "".join(
        f'<item id="c{n}" href="text/part%20{n}.xhtml" media-type="application/xhtml+xml"/>'
        for n in range(len(chapters))
    )
    spine = "".join(f'<itemref idref="c{n}"/>' for n in order or range(len(chapters)))
    files = {
        "META-INF/container.xml": '<container><rootfile full-path="book/all.opf"/></container>',
        "book/all.opf": f"""<package xmlns="http://www.idpf.org/2007/opf"><metadata>
            <title xmlns="http://purl.org/dc/elements/1.1/">Tides</title></metadata>
            <manifest>{items}<item id="toc" href="toc.ncx"/></manifest><spine>{spine}</spine>
            </package>""",
        **{
            f"book/text/part {n}.xhtml": '<html xmlns="http://www.w3.org/1999/xhtml"><head><title/>'
            f'<link rel="stylesheet" href="../book.css"/></head><body>{body}</body></html>'
            for n, body in enumerate(chapters)
        },
    }
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in (files | (others or {})).items():
            archive.writestr(name, content)
    [document] = read_file("a.epub", saved.getvalue())
    return document


def encrypting(path):
    listing = f'<encryption><CipherReference URI="{path}"/></encryption>'
    return {"META-INF/encryption.xml": listing}


@given(st.permutations(range(5)))
def test_chapters_are_read_in_the_order_of_the_spine(order):
    document = book([f"<h1>Part {n}</h1><p>Words {n}</p>" for n in range(5)], order)
    assert document.title == "Tides"
    assert document.text == "\n\n".join(f"# Part {n}\n\nWords {n}" for n in order)
    assert [part.section for part in document.outline.parts] == [f"Part {n}" for n in order]


def test_a_chapter_has_the_books_styles_its_notes_and_its_name_in_the_contents():
    contents = """<ncx><navMap><navPoint><navLabel><text>Neaps</text></navLabel>
        <content src="text/part%200.xhtml#top"/></navPoint></navMap></ncx>"""
    chapter = """<p>Neaps</p><p>10<span class="up">6</span> <span epub:type="pagebreak">7</span>
        tons.</p><aside epub:type="footnote">Roughly.</aside>"""
    others = {"book/book.css": ".up { vertical-align: super }", "book/toc.ncx": contents}
    assert book([chapter], others=others).text == "# Neaps\n\n10^6 tons.\n\nRoughly."


def test_drm_is_refused_and_an_obfuscated_font_is_not():
    assert "DRM" in book(["Words"], others=encrypting("book/text/part%200.xhtml")).error
    assert book(["Words"], others=encrypting("book/serif.otf")).text == "Words"


def test_a_missing_chapter_is_reported():
    assert book(["Words"], order=[0, 1]).warnings.values == ["Not read: 1 missing chapter."]


def test_a_book_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr("ponder_retrieval.reading.limits.MAX_UNPACKED_BYTES", 2**20)
    assert "Unpacked, it is over the limit" in book([" " * 2**21]).error
