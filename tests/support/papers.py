"""Typesets papers in columns, whose every sentence is known."""

import io
import random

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
