import io

import numpy as np
import pypdfium2
import pytest
from PIL import Image, ImageFilter

from ponder.errors import InvalidInput
from ponder_retrieval.reading import ocr, picture, read_file
from tests.support.papers import drawn, put, saved, scan, typeset

WORDS = "Señora Muñoz pays £1,250.75."


def small(source=WORDS):
    return scan(f"#set page(width: 8cm, height: auto, margin: 6mm)\n{source}")


def read(name, content):
    [document] = read_file(name, content)
    return document


def bound(*files):
    whole, saved = pypdfium2.PdfDocument.new(), io.BytesIO()
    for file in files:
        whole.import_pages(pypdfium2.PdfDocument(file))
    whole.save(saved)
    return saved.getvalue()


@pytest.fixture(scope="module")
def mixed():
    stamped = typeset(f"""#set page(width: 8cm, height: 2cm, margin: 0pt)
      #image(bytes({tuple(saved(small(), "PNG"))}), width: 100%)
      #place(bottom + right, text(6pt)[FT-2081])""")
    return bound(typeset("Typed."), saved(small("Moor at the quay."), "PDF"), stamped)


def test_only_scanned_pages_are_read_by_ocr_and_the_outcome_names_them(mixed):
    document = read("mixed.pdf", mixed)
    assert document.text.split("\n\n") == ["Typed.", "Moor at the quay.", WORDS, "FT-2081"]
    assert [part.page for part in document.outline.parts] == [1, 2, 3]
    assert document.warnings.values == ["OCR, which can misread, was used on pages 2-3."]


def test_without_ocr_the_outcome_gives_the_command(monkeypatch, mixed):
    monkeypatch.setattr(ocr, "is_installed", lambda: False)
    command = 'pip install ".[ocr]"'
    warning = read("mixed.pdf", mixed).warnings.values[0]
    assert "pages 2-3" in warning and command in warning
    assert command in read("scan.pdf", saved(small(), "PDF")).error
    assert command in read("scan.png", saved(small(), "PNG")).error


def test_a_text_layer_that_spells_nothing_is_passed_over():
    # The font says that these glyphs, ÀÁÂ and so on, stand for private characters.
    page = put(10, 20, "".join(map(chr, range(0xE000, 0xE008))))
    page += put(10, 40, "Quay")
    document = read("odd.pdf", drawn(page, entries="/CropBox[0 0 200 60]"))
    assert document.text.startswith("Quay") and "\ufffd" not in document.text
    assert "OCR" in document.warnings.values[0]


@pytest.mark.parametrize("degrees", [4, 90, 180, 270])
def test_a_picture_is_read_whichever_way_it_lies(degrees):
    image = small().rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=255)
    assert read("photo.webp", saved(image, "WEBP")).text == WORDS


def test_transparent_and_deep_pictures_are_read_as_they_look():
    clear = Image.merge("LA", [Image.new("L", small().size), small().point(lambda v: 255 - v)])
    deep = Image.fromarray(np.asarray(small()).astype(np.uint16) * 200 + 5000)
    assert [read("a.png", saved(image, "PNG")).text for image in (clear, deep)] == [WORDS] * 2


def test_a_tiff_has_pages():
    fax = saved(small(), "TIFF", save_all=True, append_images=[small("Moor at the quay.")])
    document = read("fax.tif", fax)
    assert document.text == f"{WORDS}\n\nMoor at the quay."
    assert [part.page for part in document.outline.parts] == [1, 2]


@pytest.mark.parametrize("stroke", ["0.5pt", "none"])
def test_a_scanned_table_is_read_in_rows(stroke):
    cells = "[Item], [Hours], [Cost], [Hull paint], [4], [440], [Welding], [2], [300]"
    image = small(f"#table(columns: (1fr,) * 3, stroke: {stroke}, {cells})")
    askew = image.rotate(2, Image.Resampling.BICUBIC, fillcolor=255)
    assert read("bill.jpg", saved(askew, "JPEG")).text == (
        "| Item: Hull paint | Hours: 4 | Cost: 440 |\n| Item: Welding | Hours: 2 | Cost: 300 |"
    )


def test_a_struck_number_in_a_scan_is_dropped():
    document = read("fee.png", saved(small("The fee is #strike[500] 750 pounds."), "PNG"))
    assert document.text == "The fee is 750 pounds."
    assert document.warnings.values[-1] == "Not read: 1 struck-out passage."


def test_a_picture_with_no_words_has_no_text():
    noise = np.random.default_rng(1).integers(0, 255, (30, 40, 3), np.uint8)
    shapes = Image.fromarray(noise).resize((400, 300)).filter(ImageFilter.EDGE_ENHANCE_MORE)
    for image in (shapes, Image.new("L", (400, 300), 255), Image.new("L", (1, 1))):
        with pytest.raises(InvalidInput, match="It has no text"):
            picture.read(saved(image, "BMP"))


def test_an_image_of_too_many_pixels_is_refused(monkeypatch):
    monkeypatch.setattr(ocr, "MAX_PIXELS", 10_000)
    for name, kind in (("vast.png", "PNG"), ("vast.pdf", "PDF")):
        assert "over the limit of 10,000 pixels" in read(name, saved(small(), kind)).error


def test_a_viewed_photograph_is_turned_as_its_camera_says():
    exif = Image.Exif()
    exif[0x0112] = 6  # To be shown a quarter turn clockwise.
    upright = small()
    view = picture.view_page(saved(upright.rotate(90, expand=True), "JPEG", exif=exif), 1)
    image = Image.open(io.BytesIO(view.image)).convert("L")
    assert (image.size, view.pages) == (upright.size, 1)
    assert [word.text for word in view.words] == WORDS.split()
    for word in view.words:
        edges = zip((word.left, word.top, word.right, word.bottom), image.size * 2, strict=True)
        left, top, right, bottom = (round(edge * side) for edge, side in edges)
        image.paste(255, (left - 3, top - 3, right + 3, bottom + 3))
    assert image.getextrema()[0] > 150


def test_a_long_screenshot_is_read_from_top_to_bottom():
    image = Image.new("L", (small().width, 12_000), 255)
    for top, words in ((0, "Top deck."), (3000, "Moor at the quay."), (11_800, "Keel.")):
        image.paste(small(words), (0, top))
    text = read("long.png", saved(image.reduce(2), "PNG")).text
    assert text.split("\n\n") == ["Top deck.", "Moor at the quay.", "Keel."]
