"""Finds the paragraphs that a PDF's bookmarks name: the headings, as their author meant them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

from ponder_retrieval.reading.pdf.file import Bookmark
from ponder_retrieval.reading.pdf.paragraphs import Paragraph

# A heading is often numbered on the page and not in its bookmark, or the other way round.
_LABEL = re.compile(
    r"(?:(?:chapter|appendix|part|section) )?(?:\d+|[ivx]+|[a-z])(?:\.\d+)*[.:]? +", re.IGNORECASE
)
_MAX_CHARACTERS = 200


def bookmarked(paragraphs: Sequence[Paragraph], bookmarks: Sequence[Bookmark]) -> dict[int, int]:
    """Levels by the index of the paragraph. Nothing, where bookmarks are not for headings."""
    named: defaultdict[tuple[int, str], list[int]] = defaultdict(list)
    for at, paragraph in enumerate(paragraphs):
        if len(paragraph.text) <= _MAX_CHARACTERS:
            named[paragraph.page, _gist(paragraph.text)].append(at)
    levels: dict[int, int] = {}
    for bookmark in bookmarks:
        free = [at for at in named[bookmark.page, _gist(bookmark.name)] if at not in levels]
        if free:
            at = max(free, key=lambda at: (paragraphs[at].size, paragraphs[at].bold))
            levels[at] = bookmark.level
    return levels if len(levels) >= max(2, len(bookmarks) / 3) else {}


def _gist(name: str) -> str:
    label = _LABEL.match(name)
    words = unicodedata.normalize("NFKC", name[label.end() :] if label else name)
    return "".join(filter(str.isalnum, words.casefold()))
