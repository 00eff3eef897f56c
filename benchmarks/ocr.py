"""Measures the share of words that OCR gets right, and how long it takes over a page.

    python -m benchmarks.ocr [TYPEFACE...]

It typesets a page in each typeface, which must be installed or come with Typst, and reads it as a
clean scan at 200 dpi. The first is also read in worse states. A word is right if it comes back in
its place, with its capitals, accents and punctuation.
"""

import argparse
import time
from collections.abc import Iterator
from difflib import SequenceMatcher

import numpy as np
from PIL import Image, ImageFilter

from ponder_retrieval.reading import read_file
from tests.support.papers import saved, scan

TYPEFACES = [
    "Liberation Serif",
    "Liberation Sans",
    "Liberation Mono",
    "DejaVu Sans",
    "Libertinus Serif",
    "New Computer Modern",
]
PAGE = """\
The harbour office opens at 07:30 on weekdays, and closes at 18:00. A berth of 11.4 metres costs \
£1,250.75 a year, with 7.5% off for members who pay before 1 March 2025. Invoice FT-2081 is \
overdue; write to the accounts clerk (room 14b). If it is a matter of safety, I will call you on \
0161 496 0018.

Señora Muñoz met François Lefèvre and Jürgen Groß in Łódź, at a café behind the façade of the old \
mill. They agreed that the quay would be dredged to 4.2 m, that 380 tonnes of spoil would go to a \
licensed site, and that the firm would be paid €96,400 in three instalments. Nobody knew if a \
permit was in it or not, so he is to go up to London and ask.

Clause 2.1 applies to every vessel over 24 feet. Its owner shall keep insurance of at least $3 \
million, renew it by 30/06 each year, and show the certificate on request. A boat left unattended \
for 90 days may be moved, without notice, to the north basin. Why so strict? In 1998 a derelict \
trawler sank at Pier 7, and blocked the channel for eleven weeks.

Traffic grew by 12% in the first quarter: 1,041 ferries, 67 yachts and 5 barges came in. Fog \
delayed sailings on 19 mornings, chiefly in January and February. The board thanks the pilots, \
whose quick judgement and extraordinary patience kept the timetable almost intact, and expects \
similar figures next year. Questions may be sent to office@example.org until Friday."""


def page_in(typeface: str, dots_an_inch: int = 200) -> Image.Image:
    style = f'#set text(font: "{typeface}", size: 10.5pt, fallback: false)'
    return scan(f'{style}\n#"{PAGE}"', dots_an_inch)


def files(typefaces: list[str]) -> Iterator[tuple[str, str, bytes]]:
    for typeface in typefaces:
        yield typeface, "scan.pdf", saved(page_in(typeface), "PDF", resolution=200)
    page = page_in(typefaces[0])
    yield "Black and white", "fax.tiff", saved(page.point(lambda v: 255 * (v > 150), "1"), "TIFF")
    yield "On its side", "side.png", saved(page.rotate(90, expand=True), "PNG")
    yield "Upside down", "over.png", saved(page.rotate(180), "PNG")
    yield "Askew, blurred and shaded", "photo.jpg", saved(_photographed(page), "JPEG")
    yield "96 dpi, as on a screen", "screen.png", saved(page_in(typefaces[0], 96), "PNG")


def _photographed(page: Image.Image) -> Image.Image:
    askew = page.rotate(4, Image.Resampling.BICUBIC, expand=True, fillcolor=255)
    light = np.linspace(0.45, 0.95, askew.width)
    noise = np.random.default_rng(0).normal(0, 7, (askew.height, askew.width))
    shades = np.asarray(askew.filter(ImageFilter.GaussianBlur(1))) * light + noise
    return Image.fromarray(shades.clip(0, 255).astype(np.uint8))


def share_right(text: str) -> float:
    """A word too many counts as much as one that is lost."""
    expected, found = PAGE.split(), text.split()
    blocks = SequenceMatcher(None, expected, found, autojunk=False).get_matching_blocks()
    return sum(block.size for block in blocks) / max(len(expected), len(found))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("typefaces", nargs="*", default=TYPEFACES)
    typefaces = parser.parse_args().typefaces
    list(read_file("a.png", saved(scan("#set page(height: auto)\nLoads the models"), "PNG")))
    print(f"| Page of {len(PAGE.split())} words | Words right | CPU-seconds |")
    print("| --- " * 3 + "|")
    for label, name, content in files(typefaces):
        started = time.process_time()
        [read] = read_file(name, content)
        seconds = time.process_time() - started
        print(f"| {label} | {share_right(getattr(read, 'text', '')):.1%} | {seconds:.1f} |")


if __name__ == "__main__":
    main()
