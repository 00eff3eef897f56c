"""Exports of runs written out here, as a language model or an accident could leave them."""

import base64
import hashlib
import re

import pypdfium2
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from ponder.errors import FailedPrecondition
from ponder.v1.runs_pb2 import Run
from ponder_gateway.completions.wording import paragraphs_of
from ponder_gateway.exports import html, markdown, pdf, spreadsheet
from ponder_gateway.exports.report import report_of
from ponder_gateway.exports.tree import Node, line
from tests.support.exports import READERS, active_markup, body_of, pdf_text, squeezed

RENDERERS = {"md": markdown.render, "html": html.render, "pdf": pdf.render}
PIECES = [*"\\`*_[]()<>!#|~&:-+=. \n", "```", "1.", "a", "[1]", "<b>", "&lt;", "](x)", "    "]
tangles = st.lists(st.sampled_from(PIECES), max_size=20).map("".join)
every_format = pytest.mark.parametrize("extension", RENDERERS)


def answered(*sections, citations=({"quote": "A quote."},), **answer):
    """Each section is its text and its fields."""
    run = Run(search={"query": "Why?"}, status="RUN_STATUS_COMPLETED", answer=answer)
    for text, fields in sections:
        start, run.answer.text = len(run.answer.text), run.answer.text + text
        run.answer.sections.add(start=start, end=len(run.answer.text), **fields)
    for number, citation in enumerate(citations, 1):
        run.answer.citations.add(number=number, collection="default", **citation)
    return run


def bare_pdf(words):
    """As a machine with no fonts of its own sets them."""
    return pdf.render(Node("document", [line("paragraph", words)]), system_fonts=False)


@pytest.mark.parametrize(("language", "kept"), [("python", "python"), ("mermaid", "")])
def test_code_keeps_a_language_that_a_viewer_only_colours(language, kept):
    run = answered((f"```{language}\nrun()\n```\n[1]", {"supported": True, "citations": [1]}))
    assert f"```{kept}\nrun()\n```" in markdown.render(report_of(run)).decode()


@every_format
def test_doubts_gaps_and_places_are_shown(extension):
    run = answered(
        ("It is sound [1]. ", {"supported": True, "citations": [1]}),
        ("It is old [1]. ", {"problem": "no age is given"}),
        ("It is tall [2].\n\n", {"citations": [2]}),
        ("```\nrun(x[1])\n```\n", {"problem": "no such call"}),
        ("\n| Part |\n| --- |\n| Roof |\n", {"problem": "no roof"}),
        verdict="VERDICT_PARTIAL",
        missing=["Who built it?"],
        citations=[
            {"title": "Survey", "section": "Walls", "page": 12, "source": "/survey.pdf"},
            {"title": "Meeting", "start_ms": 3_725_000, "speaker": "Ada"},
        ],
    )
    text = READERS[extension](RENDERERS[extension](report_of(run)))
    expected = [
        "Verdict: Partly answered",
        "sound [1]. It is old [1]. Not supported: no age is given It is tall [2]. Not verified",
        "run(x[1]) Not supported: no such call",
        "Roof Not supported: no roof",
        "Who built it?",
        "[1] Survey > Walls page 12 · survey.pdf",
        "[2] Meeting 01:02:05, Ada",
    ]
    unbracketed = str.maketrans("", "", "()")
    for words in expected:
        assert squeezed(words).translate(unbracketed) in text.translate(unbracketed)


def test_an_export_has_no_folder_of_anyones_and_no_code_of_the_servers():
    places = [
        {"document_id": "/home/ada/plan.md", "source": "/home/ada/plan.md"},
        {"document_id": "C:\\Users\\ada\\all.zip#hr/pay.md", "source": "C:\\Users\\ada\\all.zip"},
        {"document_id": "~1f0c9a7be2d4/log.jsonl#2", "source": "~1f0c9a7be2d4/log.jsonl"},
    ]
    run = answered(("So [1].", {}), citations=places)
    run.search.degraded.extend(["llm.writer:wrong_key", "reader:language", "evaluation", "new:x"])
    run.iterations.add(round=1, query="(erased)")
    run.iterations.add(round=2, query="Why not?", strategy="STRATEGY_RELAX")
    run.answer.working.rows.add(cells=["1"], citations=[1, 2, 3])

    report = markdown.render(report_of(run)).decode()
    assert "nothing here was checked" in report and "Why not? (round 2, more widely)" in report
    for text in (report, spreadsheet.render(run).decode(), "".join(paragraphs_of(run))):
        assert all(name in text for name in ("plan.md", "all.zip#hr/pay.md", "log.jsonl#2"))
        assert not re.findall("ada|1f0c|llm|wrong|:language|evaluation|new:|erased|relax", text)


def test_html_links_only_real_markers_and_allows_only_its_own_style():
    content = html.render(report_of(answered(("Real [1], quoted \\[1\\], `x[1]`, [7].", {}))))
    page = body_of(content, "html").getparent()

    (marker,) = page.iter("a")
    assert "A quote." in page.get_element_by_id(marker.get("href")[1:]).text_content()
    (policy,) = page.xpath("//meta[@http-equiv='Content-Security-Policy']/@content")
    style = base64.b64encode(hashlib.sha256(page.findtext("head/style").encode()).digest())
    assert policy.startswith(f"default-src 'none'; style-src 'sha256-{style.decode()}';")


@pytest.mark.parametrize("extension", ["md", "html"])
@settings(max_examples=100)
@given(said=tangles, quoted=tangles)
@example(said="- ```\n  a\n  \u3000\n  <img src=x>\n  ```", quoted="")
def test_no_tangle_of_markup_becomes_active(extension, said, quoted):
    run = answered((said, {"problem": quoted}), citations=[{"title": quoted, "quote": quoted}])
    content = RENDERERS[extension](report_of(run))
    assert active_markup(content, extension) == []
    assert READERS[extension](content).count(squeezed(quoted)) >= 2


@pytest.mark.parametrize(
    ("fields", "why"),
    [
        ({"status": "RUN_STATUS_RUNNING"}, "has not ended"),
        ({"status": "RUN_STATUS_CANCELLED"}, "was cancelled"),
        ({"status": "RUN_STATUS_FAILED", "error": {"code": "unavailable"}}, "failed"),
    ],
)
def test_a_run_with_no_answer_says_why(fields, why):
    with pytest.raises(FailedPrecondition, match=why):
        report_of(Run(conversation_id="a", **fields))


@pytest.mark.parametrize(
    "words",
    [
        "अ॒ग्निमी॑ळे पु॒रोहि॑तं य॒ज्ञस्य॑",
        "长城是中国古代的军事防御工程。",
        "東京は日本の首都です。",
        "서울은 대한민국의 수도입니다.",
        "القاهرة هي عاصمة مصر",
        "ירושלים היא עיר עתיקה",
        "กรุงเทพมหานครเป็นเมืองหลวง",
        "Η Αθήνα είναι πρωτεύουσα. Москва — столица.",
    ],
)
def test_a_pdf_needs_no_system_font_and_gives_its_words_back(words):
    assert squeezed(pdf_text(bare_pdf(words))) == squeezed(f"{words} 1")  # and its page number


def inked_columns(words):
    """From the left edge of the page to the right, in points. The page number is left out."""
    page = pypdfium2.PdfDocument(bare_pdf(words))[0]
    pixels = page.render(crop=(0, 200, 0, 0), grayscale=True).to_numpy()
    return (pixels < 200).any(axis=0).nonzero()[0]


def test_letters_under_vedic_accents_are_drawn():
    accented, plain = inked_columns("अ॒ग्निमी॑ळे पु॒रोहि॑तं"), inked_columns("अग्निमीळे पुरोहितं")
    assert accented.max() == pytest.approx(plain.max(), abs=3)


def test_a_thai_tone_mark_stands_above_the_vowel():
    def top(words):
        page = pypdfium2.PdfDocument(bare_pdf(words))[0]
        pixels = page.render(scale=4, crop=(60, 750, 490, 50), grayscale=True).to_numpy()
        return (pixels < 200).any(axis=1).argmax()

    assert top("ที่") < top("ที") - 4


def test_every_script_that_the_manual_promises_has_a_font():
    words = "Երևան თბილისი አዲስ ગુજરાત ਪੰਜਾਬ ಕನ್ನಡ മലയാളം ଓଡ଼ିଆ සිංහල தமிழ் తెలుగు বাংলা ລາວ ខ្មែរ 臺灣 → ✓"
    assert "U+" not in pdf_text(bare_pdf(words))


def test_hebrew_and_arabic_begin_at_the_right():
    assert inked_columns("Cairo").max() < 300 < inked_columns("القاهرة").min()
    assert inked_columns("ירושלים").min() > 300


def test_a_character_that_no_font_has_is_spelled_out_and_explained():
    text = pdf_text(bare_pdf("Sign \U00012000 and ρ"))
    assert "Sign [U+12000] and ρ" in text
    assert "no font for some characters" in text
