import io
import re
import zlib

import pypdfium2
import pytest

from ponder_retrieval.library.chunking import Chunker
from ponder_retrieval.library.passages import passages_of
from ponder_retrieval.reading import read_file
from tests.support.papers import RUNNING_HEAD, TITLE, drawn, made_up_sentences, paper, put, typeset

SENTENCES = made_up_sentences(180)
CHUNKER = Chunker(lambda text: len(text.split()), 120)


def read(content):
    [document] = read_file("/papers/ferries.PDF", content)
    return document


@pytest.fixture(scope="module")
def two_columns():
    return paper(SENTENCES)


@pytest.mark.parametrize("columns", [1, 2, 3])
def test_every_sentence_is_read_whole_and_in_order(columns):
    document = read(paper(SENTENCES, columns))
    assert re.findall(r"Finding [^.]*\.", document.text) == SENTENCES
    assert document.title == TITLE
    assert document.text.count(RUNNING_HEAD) == document.text.count("Volume") == 1
    assert not re.search(r"^\d+$", document.text, re.M)


def test_passages_know_their_page_and_section_and_references_are_marked(two_columns):
    pages = [page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(two_columns)]
    *body, references = passages_of(read(two_columns), "1", CHUNKER)
    assert {passage.page for passage in body} == set(range(1, len(pages) + 1)) != {1}
    for passage in body:
        for number in map(int, re.findall(r"Finding (\d+)", passage.text)):
            assert re.search(rf"\b{number}\s", pages[passage.page - 1])
            survey = number // 30 + 1
            assert passage.section == f"{survey} Survey {survey} > {survey}.1 Method"
    assert not any(passage.reference_list for passage in body)
    assert (references.section, references.reference_list) == ("References", True)


@pytest.mark.parametrize("order", [(0, 4, 1, 5, 2, 6, 3, 7), (4, 5, 6, 7, 0, 1, 2, 3)])
def test_columns_are_read_down_however_they_were_drawn(order):
    lines = [f"and this is line {n} of the running text" for n in range(8)]
    placed = (f"#place(dx: {n // 4 * 230}pt, dy: {n % 4 * 14}pt)[{lines[n]}]" for n in order)
    assert read(typeset("\n".join(placed))).text == " ".join(lines)


def test_a_hyphen_stays_where_the_document_spells_the_word_with_one():
    source = "A co-op is a self-\\\nmade co-\\\nop with infra-\\\nstructure from Anglo-\\\nSaxons."
    expected = "A co-op is a self-made co-op with infrastructure from Anglo-Saxons."
    assert read(typeset(source.replace("-\\\n", "-#linebreak()"))).text == expected


@pytest.mark.parametrize(
    ("declared", "title"), [("Tides", "Tides"), ("Microsoft Word - draft3.doc", "ferries")]
)
def test_the_declared_title_counts_unless_a_program_made_it_up(declared, title):
    assert read(typeset(f'#set document(title: "{declared}")\nWords.')).title == title


def test_encrypted_and_damaged_files_say_so(two_columns):
    key = "<" + "ab" * 32 + ">"
    locked = f"trailer<</Encrypt<</Filter/Standard/V 1/R 2/P -4/O{key}/U{key}>>"
    saved = io.BytesIO()
    pypdfium2.PdfDocument(typeset("Secret.")).save(saved)
    content, count = re.subn(rb"trailer\s*<<", locked.encode(), saved.getvalue())
    assert count == 1 and "encrypted" in read(content).error
    assert "corrupt" in read(two_columns[:500]).error


def test_code_keeps_its_lines():
    text = "Run this before anything else:\n\n```\nif late:\n  wait()\n```\n\nThen board the ferry."
    assert read(typeset(text)).text == text


def sections(source):
    return [(part.section, part.reference_list) for part in read(typeset(source)).outline.parts]


def test_a_blank_page_is_no_cause_for_a_warning():
    document = read(typeset("One. #pagebreak() #pagebreak() Three."))
    assert [part.page for part in document.outline.parts] == [1, 3]
    assert not document.warnings.values


def test_bookmarks_tell_headings_that_their_type_does_not():
    plain = '#show heading: it => block(text(11pt, weight: "regular", it.body), spacing: 2em)\n'
    source = (
        f"{plain}Hello.\n= Setup\n== Proxy\nSet it.\n\n*Not a heading*\n\nSave it.\n= Use\nRun it."
    )
    assert sections(source) == [("", False), ("Setup > Proxy", False), ("Use", False)]


def test_sections_in_roman_numerals_hold_lettered_ones():
    lines = ["*I\\. TIDES*", "_A. Spring tides_", SENTENCES[0], "*II\\. FOG*", SENTENCES[1]]
    assert sections("\n\n".join(lines)) == [
        ("I. TIDES > A. Spring tides", False),
        ("II. FOG", False),
    ]


def test_contents_and_references_with_no_heading_rank_below_the_body():
    body = "".join(f"= Survey {name}\n{SENTENCES[0]}\n\n" for name in "ABCDE")
    works = "".join(f"\\[{n}\\] A. Lind. Tides. Coastal Press, 201{n}.\n\n" for n in (1, 2, 3))
    contents, *surveys, references = sections(f"#outline()\n#pagebreak()\n{body}{works}")
    assert (contents[1], references) == (True, ("References", True))
    assert surveys == [(f"Survey {name}", False) for name in "ABCDE"]


def test_a_running_head_is_read_once_even_if_it_is_larger_than_the_text():
    pages = "#pagebreak()".join(SENTENCES[:3])
    text = read(typeset(f"#set page(header: text(14pt)[A. Lind])\n{pages}")).text
    assert text == "\n\n".join(["A. Lind", *SENTENCES[:3]])


def test_a_stream_that_unpacks_past_the_limit_is_refused(monkeypatch, two_columns):
    monkeypatch.setattr("ponder_retrieval.reading.limits.MAX_UNPACKED_BYTES", 2**20)
    stream = b"99 0 obj<<%s/Filter/FlateDecode>>stream\n%s\nendstream endobj\n"
    packed = zlib.compress(b" " * 2**21)
    assert "over the limit of 1 MiB" in read(two_columns + stream % (b"", packed)).error
    assert read(two_columns + stream % (b"/Subtype/Image", packed)).title == TITLE


def test_an_exponent_does_not_run_into_its_number():
    text = read(typeset("Some 10#super(typographic: false)[6] people took 106 ferries.")).text
    assert text == "Some 10^6 people took 106 ferries."


def test_what_stands_beside_a_running_head_or_alone_at_the_foot_is_kept():
    def page(invoice, foot):
        lines = [(72, 750, "Fenwick Timber"), (400, 750, f"Invoice {invoice}"), (72, 60, foot)]
        return "".join(put(*line) for line in [*lines, (72, 600, "Oak."), (72, 586, "Ash.")])

    pages = [page(1001, "412"), page(1002, "96"), page(1002, "Paid"), page(1004, "Page 4")]
    text = read(drawn(*pages)).text
    assert re.findall(r"Fenwick|\d+|Paid|Page", text) == [
        *("Fenwick", "1001", "412", "1002", "96", "Paid", "1004")
    ]


def test_lists_keep_their_marks_and_depths():
    source = "+ Drain it\n+ Swap the filter\n  - Use gloves\n  - Keep the seal\n+ Refill"
    expected = "1. Drain it\n2. Swap the filter\n   - Use gloves\n   - Keep the seal\n3. Refill"
    assert read(typeset(source)).text == expected
