"""Shows a page of a PDF or a picture as it is, and finds a quote's words on it."""

import base64
import re
import unicodedata
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from importlib import import_module
from itertools import accumulate
from typing import TYPE_CHECKING

from ponder.conventions.formats import format_of
from ponder.errors import InvalidInput
from ponder.v1.viewing_pb2 import Mark, ViewPageResponse

if TYPE_CHECKING:
    from ponder_retrieval.reading.pdf.viewing import PageView, Word

MAX_QUOTE_CHARACTERS = 10_000
_VIEWERS = {"pdf": "pdf.viewing", "picture": "picture"}
_ROW = re.compile(r"^\| .* \|$", re.MULTILINE)
_COLUMN_NAME = re.compile(r"\| [^|]*?: ")
# So many in a row are the quote's, even if the rest of it is on another page.
_SURE_WORDS = 4


def page_of(name: str, content: bytes, number: int, quote: str) -> ViewPageResponse:
    viewer = _VIEWERS.get(format_of(name) or "")
    if not (viewer and content):
        raise InvalidInput("Only a PDF or a picture that was sent as a file has pages to show.")
    view: PageView = import_module(f"ponder_retrieval.reading.{viewer}").view_page(content, number)
    image = f"data:{view.media_type};base64,{base64.b64encode(view.image).decode()}"
    marks = _by_line([view.words[at] for at in places_of(quote, [w.text for w in view.words])])
    return ViewPageResponse(image=image, pages=view.pages, marks=marks)


def places_of(quote: str, words: Sequence[str]) -> list[int]:
    """Which of a page's words are the quote's. A row's cells are there without their names."""
    letters = list(map(_letters, words))
    for said in (quote, cells := _ROW.sub(lambda row: _COLUMN_NAME.sub("| ", row[0]), quote)):
        if places := _exactly(_letters(said), letters):
            return places
    return _loosely(list(filter(None, map(_letters, cells.split()))), letters)


def _letters(text: str) -> str:
    """Spaces, hyphens and accents are what a page and its text disagree on."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def _exactly(wanted: str, words: Sequence[str]) -> list[int]:
    ends = list(accumulate(map(len, words)))
    edges = {0, *ends}
    found = [match.span() for match in re.finditer(re.escape(wanted), "".join(words))]
    if not (wanted and found):
        return []
    start, end = max(found, key=edges.issuperset)  # 40 is also in 1405.
    return list(range(bisect_right(ends, start), bisect_right(ends, end - 1) + 1))


def _loosely(wanted: Sequence[str], words: Sequence[str]) -> list[int]:
    """Where a footnote or a page's end breaks it, or its words are drawn in another order."""
    first, last = _likeliest_stretch(wanted, words)
    runs = SequenceMatcher(None, wanted, words[first:last], autojunk=False).get_matching_blocks()
    if 3 * sum(run.size for run in runs) < 2 * len(wanted):
        runs = [
            r for r in runs if r.size >= _SURE_WORDS and (not r.a or r.a + r.size == len(wanted))
        ]
    return [first + run.b + at for run in runs for at in range(run.size)]


def _likeliest_stretch(wanted: Sequence[str], words: Sequence[str]) -> tuple[int, int]:
    """By the quote's words that it holds, of which the rare ones say most."""
    asked, counts, length = set(wanted), Counter(words), 2 * len(wanted)

    def worth(start: int) -> float:
        return sum(1 / counts[word] for word in asked.intersection(words[start : start + length]))

    starts = [at for at, word in enumerate(words) if word in asked]
    start = max(reversed(starts), key=worth, default=0)
    return max(0, start - len(wanted) // 2), start + length


def _by_line(words: Sequence["Word"]) -> Iterator[Mark]:
    line: Mark | None = None
    for word in words:
        level = line and line.top < (word.top + word.bottom) / 2 < line.bottom
        gap = max(word.left - line.right, line.left - word.right) if line else 0
        if line and level and gap < 2 * (word.bottom - word.top):
            line.left, line.right = min(line.left, word.left), max(line.right, word.right)
            line.top, line.bottom = min(line.top, word.top), max(line.bottom, word.bottom)
            continue
        if line:
            yield line
        line = Mark(left=word.left, top=word.top, right=word.right, bottom=word.bottom)
    if line:
        yield line
