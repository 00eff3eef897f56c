"""Typesets papers in columns, whose every sentence is known."""

import io
import random
import re
from collections.abc import Iterable, Sequence

import typst
from PIL import Image

TITLE = "Efficient Ferry Traffic"
RUNNING_HEAD = "Journal of Harbour Studies"
_WORDS = (  # noqa: SIM905
    "the of a in and with official traffic efficient flotilla affluent navigation infrastructure "
    "considerable responsibility international characteristic measurement harbour observation "
    "uninterrupted transportation simultaneously well-known"
).split()


def made_up_sentences(count: int, seed: int = 1) -> list[str]:
    choose = random.Random(seed)
    return [
        f"Finding {number} concerns {' '.join(choose.choices(_WORDS, k=choose.randint(6, 18)))}."
        for number in range(count)
    ]


def typeset(source: str) -> bytes:
    return typst.compile(source.encode(), ignore_system_fonts=True)


def paper(sentences: list[str], columns: int = 2) -> bytes:
    """Justified and hyphenated, with a section to each 30 sentences and then its references."""
    body = ""
    for number, sentence in enumerate(sentences):
        if number % 30 == 0:
            body += f"\n\n= Survey {number // 30 + 1}\n== Method\n"
        body += sentence + ("\n\n" if number % 6 == 5 else " ")
    return typeset(f"""
#set page(columns: {columns}, numbering: "1",
  header: context [{RUNNING_HEAD} #h(1fr) Volume 3, page #counter(page).display()])
#set par(justify: true, first-line-indent: 1em, spacing: 0.65em)
#set text(size: 10pt, hyphenate: true)
#set heading(numbering: "1.1")
#place(top + center, float: true, scope: "parent", text(20pt)[{TITLE}])
{body}

#heading(numbering: none)[References]
\\[1\\] A. Lind. Tides and timetables. Coastal Press, 2019.

\\[2\\] B. Ek. Ferries in fog. Coastal Press, 2021.
""")


def scan(source: str, dots_an_inch: int = 200) -> Image.Image:
    """One page, in grey."""
    png = typst.compile(source.encode(), format="png", ppi=dots_an_inch)
    return Image.open(io.BytesIO(png)).convert("L")


def saved(image: Image.Image, kind: str, **options) -> bytes:
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def put(x: float, y: float, text: str, font: str = "Plain", size: float = 11) -> str:
    """For `drawn`. Its glyphs go from left to right, whatever their script."""
    escaped = re.sub(r"([()\\])", r"\\\1", text)
    return f"BT /{font} {size} Tf {x} {y} Td ({escaped}) Tj ET\n"


def drawn(*pages: str, annotations: Sequence[str] = (), entries: str = "") -> bytes:
    """A PDF of these content streams. Annotations go on each page, and so do `entries`.

    The fonts are Plain, Bold and Symbol. The first has glyphs that stand for any other character
    in the streams. What is marked `/OC /Off` is in a layer that is switched off.
    """
    others = sorted({letter for page in pages for letter in page if not letter.isascii()})
    codes = {letter: 0xC0 + at for at, letter in enumerate(others)}
    meanings = "".join(f"<{code:02X}> <{ord(letter):04X}>\n" for letter, code in codes.items())
    first_page = 6 + len(annotations)
    notes, kids = _references(range(6, first_page)), range(first_page, first_page + len(pages))
    fields = _references(n for n, each in enumerate(annotations, 6) if "/Widget" in each)
    font = "<</Type/Font/Subtype/Type1/BaseFont/{}>>".format
    resources = f"""<</Properties<</Off 5 0 R>>
        /Font<</Plain 3 0 R/Bold{font("Helvetica-Bold")}/Symbol{font("Symbol")}>>>>"""
    objects = [
        f"""<</Type/Catalog/Pages 2 0 R/OCProperties<</OCGs[5 0 R]/D<</OFF[5 0 R]>>>>
        /AcroForm<</Fields[{fields}]/DA(/Plain 11 Tf)/DR{resources}/NeedAppearances true>>>>""",
        f"<</Type/Pages/Count {len(pages)}/Kids[{_references(kids)}]>>",
        font("Helvetica/Encoding/WinAnsiEncoding/ToUnicode 4 0 R"),
        _stream(f"{len(codes)} beginbfchar\n{meanings}endbfchar"),
        "<</Type/OCG/Name(Draft)>>",
        *(f"<</Type/Annot{annotation}>>" for annotation in annotations),
        *(
            f"""<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources{resources}
            /Contents {kid + len(pages)} 0 R/Annots[{notes}]{entries}>>"""
            for kid in kids
        ),
        *(_stream(page.translate(str.maketrans(codes))) for page in pages),
    ]
    body = "".join(f"{n} 0 obj\n{each}\nendobj\n" for n, each in enumerate(objects, 1))
    return f"%PDF-1.7\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode("latin-1")


def _references(numbers: Iterable[int]) -> str:
    return " ".join(f"{number} 0 R" for number in numbers)


def _stream(content: str) -> str:
    return f"<</Length {len(content)}>>stream\n{content}\nendstream"
