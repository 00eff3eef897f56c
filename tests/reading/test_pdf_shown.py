"""A PDF's text is what its pages show: no more, no less, and in the order in which it is read."""

import io
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from ponder.errors import InvalidInput
from ponder_retrieval.reading.pdf import read
from ponder_retrieval.reading.pdf.viewing import view_page
from tests.support.papers import drawn, put, typeset

SQUARE = "q 100 0 0 100 300 300 cm BI /W 1 /H 1 /BPC 8 /CS /G ID a EI Q\n"


def lines(content):
    return read(content).text.split("\n\n")


def field(box, entries):
    return f"/Subtype/Widget/T(at {box})/Rect[{box}]{entries}"


def test_struck_words_are_dropped_and_counted():
    source = "It costs #strike[500]750 pounds, #strike[or even less,] #underline[in May]."
    document = read(typeset(source))
    assert document.text == "It costs 750 pounds, in May."
    assert document.warnings.values == ["Not read: 2 struck-out passages."]


def test_a_reviewers_strike_out_counts_too():
    strike = "/Subtype/StrikeOut/Rect[93 697 113 709]/QuadPoints[93 709 113 709 93 697 113 697]"
    assert lines(drawn(put(72, 700, "Pay 500 750 now"), annotations=[strike])) == ["Pay 750 now"]


def test_a_line_that_only_passes_through_words_strikes_nothing_out():
    assert lines(drawn(put(200, 700, "Target 40") + "72 703 m 500 703 l S")) == ["Target 40"]


@pytest.mark.parametrize(
    "hidden",
    [
        "q 3 Tr {} Q",
        "q 1 g {} Q",
        "{} 60 590 200 30 re f",
        "q 1 0 0 1 900 0 cm {} Q",
        "/OC /Off BDC {} EMC",
    ],
)
def test_what_cannot_be_seen_is_not_read(hidden):
    page = put(72, 700, "Open on Monday.") + hidden.format(put(72, 600, "Secret 500"))
    assert lines(drawn(page)) == ["Open on Monday."]


def test_white_text_on_a_dark_ground_and_a_scans_own_text_layer_are_read():
    on_black = f"60 690 200 30 re f 1 g {put(72, 700, 'Notice')}"
    assert lines(drawn(f"{on_black} {SQUARE} 3 Tr {put(310, 350, 'Scanned')}")) == [
        *("Notice", "Scanned")
    ]


def test_symbols_and_shifted_numbers_keep_their_meaning():
    page = put(72, 700, "50") + put(88, 700, "m", "Symbol") + put(94.4, 700, "g")
    assert lines(drawn(page)) == ["50 µg"]
    plain = "#set super(typographic: false)\n#set sub(typographic: false)\n"
    source = f"{plain}Take 2#super[1]/#sub[4] cups of H#sub[2]O, or 101#sub[2], in 3 m#super[2]."
    assert lines(typeset(source)) == ["Take 2 1/4 cups of H2O, or 101_2, in 3 m2."]


def test_pictures_are_counted_or_read_as_their_alt_text():
    assert read(drawn(put(72, 700, "Hull") + SQUARE)).warnings.values == ["Not read: 1 picture."]
    image = 'image(bytes((0,)), format: (encoding: "luma8", width: 1, height: 1), width: 3cm'
    described = read(typeset(f'Hull\n\n#{image}, alt: "A red keel")'))
    assert (described.text, described.warnings.values) == ("Hull\n\nA red keel", [])


def test_each_value_of_a_form_is_beside_its_label():
    labels = [(72, 700, "Vessel:"), (72, 670, "Flag:"), (90, 640, "Sail"), (190, 640, "Motor")]
    labels += [(72, 600, "Berth"), (72, 540, "I, ______________, agree."), (72, 500, "PIN:")]
    fields = [
        field("72 578 200 594", "/FT/Tx/V(D17)"),
        field("150 695 300 712", "/FT/Tx/V(Grey Heron)"),
        field("150 665 300 682", "/FT/Ch/Ff 131072/Opt[[(SE)(Sweden)][(NO)(Norway)]]/V(NO)"),
        field("72 638 84 650", "/FT/Btn/V/Off/AS/Off"),
        field("172 638 184 650", "/FT/Btn/Ff 32768/V/Yes/AS/Yes"),
        field("82 536 165 552", "/FT/Tx/V(Ann Lind)"),
        field("150 495 300 512", "/FT/Tx/Ff 8192/V(4321)"),
        field("150 400 300 417", "/FT/Tx/F 2/V(Hidden)"),
    ]
    assert lines(drawn("".join(put(*label) for label in labels), annotations=fields)) == [
        *("Vessel: Grey Heron", "Flag: Norway", "☐ Sail ☒ Motor", "Berth D17"),
        *("I, Ann Lind, agree.", "PIN:"),
    ]


def test_a_printed_form_shows_which_box_is_crossed():
    boxes = "72 699 9 9 re S 142 699 9 9 re S 142 699 m 151 708 l S 142 708 m 151 699 l S\n"
    assert lines(drawn(boxes + put(86, 700, "Yes") + put(156, 700, "No"))) == ["☐ Yes ☒ No"]


def test_typed_text_and_notes_are_read():
    typed = "/Subtype/FreeText/Rect[120 695 300 712]/Contents(3 May)"
    note = "/Subtype/Text/Rect[400 695 420 715]/Contents(Ask Bo first.)"
    content = drawn(put(72, 700, "Signed:"), annotations=[note, typed])
    assert lines(content) == ["Signed: 3 May", "Note: Ask Bo first."]


@pytest.mark.parametrize(
    ("glyphs", "meant"),
    [
        (".םילקש (17% ללוכ) 1,250.75 ריחמה", "המחיר 1,250.75 (כולל 17%) שקלים."),
        ("םויה Grey Heron 2 תניפס", "ספינת Grey Heron 2 היום"),
        ("The words םלוע םולש are a greeting.", "The words שלום עולם are a greeting."),
        ("٢٠٢٤ \ufee1\ufefc\ufeb4\ufedf\ufe8d", "السلام ٢٠٢٤"),
    ],
)
def test_right_to_left_text_is_in_the_order_in_which_it_is_read(glyphs, meant):
    assert lines(drawn(put(72, 700, glyphs))) == [meant]


HEBREW = st.text("אבגדהוזחטי", min_size=2, max_size=5)


@settings(max_examples=40)
@given(
    st.lists(
        st.tuples(HEBREW, st.sampled_from(["", "12", "3.75", "40%", "Ek", "Bo Ek"])), max_size=5
    ),
    HEBREW,
)
def test_any_line_of_hebrew_with_numbers_and_names_comes_back(pairs, last):
    words = [word for pair in pairs for word in pair if word] + [last * 5]
    glyphs = " ".join(word if word.isascii() else word[::-1] for word in reversed(words))
    assert lines(drawn(put(30, 700, glyphs))) == [" ".join(words)]


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_a_viewed_pages_words_are_where_its_image_has_them(rotation):
    page = put(120, 700, "Moor here", size=20) + put(120, 640, "Vessel:", size=20)
    value = field("200 632 400 660", "/FT/Tx/V(Heron)")
    turned = f"/Rotate {rotation}/CropBox[100 400 500 750]"
    view = view_page(drawn("", page, annotations=[value], entries=turned), 2)
    assert [word.text for word in view.words] == ["Moor", "here", "Vessel:", "Heron"]
    image = Image.open(io.BytesIO(view.image)).convert("L")
    assert (view.pages, view.media_type) == (2, "image/webp") and abs(image.width - 1400) <= 1
    for word in view.words:
        edges = (word.left, word.top, word.right, word.bottom)
        box = [round(edge * side) for edge, side in zip(edges, image.size * 2, strict=True)]
        assert image.crop(box).getextrema()[0] < 80
        image.paste(255, box)
    assert image.getextrema()[0] > 150


@pytest.mark.parametrize("number", [0, 2])
def test_a_page_that_is_not_there_cannot_be_viewed(number):
    with pytest.raises(InvalidInput, match=f"no page {number}"):
        view_page(drawn(put(72, 700, "Only")), number)


def test_a_fonts_own_raised_digits_do_not_run_into_a_number():
    source = "#set super(typographic: true)\nTake 10#super[6] or 2#super[12] of 106."
    assert lines(typeset(source)) == ["Take 10^6 or 2^12 of 106."]


def test_a_glyph_with_no_known_meaning_is_counted_unless_it_is_a_minus():
    bar, blot = "50 250 600 40", "50 0 500 600"
    streams = [f"700 0 d0 {box} re f" for box in (bar, blot)]
    streams += [
        "BT /A 11 Tf 72 700 Td (From ) Tj /B 11 Tf <03> Tj /A 11 Tf (0.9 to 2) Tj "
        "/B 11 Tf <04> Tj /A 11 Tf (3 volts.) Tj ET"
    ]
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Count 1/Kids[3 0 R]>>",
        """<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 7 0 R
        /Resources<</Font<</A<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>/B 4 0 R>>>>>>""",
        """<</Type/Font/Subtype/Type3/FontBBox[0 0 700 700]/FontMatrix[.001 0 0 .001 0 0]
        /FirstChar 3/LastChar 4/Widths[700 700]/Encoding<</Differences[3/q1/q2]>>
        /CharProcs<</q1 5 0 R/q2 6 0 R>>>>""",
        *(f"<</Length {len(each)}>>stream\n{each}\nendstream" for each in streams),
    ]
    body = "".join(f"{n} 0 obj\n{each}\nendobj\n" for n, each in enumerate(objects, 1))
    document = read(f"%PDF-1.7\n{body}trailer<</Root 1 0 R>>".encode())
    assert document.text == "From −0.9 to 2\ufffd3 volts."
    assert document.warnings.values == ["Not read: 1 symbol."]


def test_an_image_of_too_many_pixels_costs_only_its_page(monkeypatch):
    monkeypatch.setattr("ponder_retrieval.reading.ocr.MAX_PIXELS", 0)
    content = drawn(put(72, 700, "The ferry leaves at nine."), SQUARE)
    document = read(content)
    assert document.text == "The ferry leaves at nine."
    assert document.warnings.values[0].startswith("OCR skipped page 2. It has an image over")
    assert Image.open(io.BytesIO(view_page(content, 2).image)).convert("L").getextrema()[0] > 250


def test_arabic_ligatures_that_a_browser_printed_do_not_part_their_words():
    content = (Path(__file__).parent / "saved" / "arabic-from-chromium.pdf").read_bytes()
    assert lines(content) == ["نود إعلامكم بأن المبلغ ريالا (شامل)"]
