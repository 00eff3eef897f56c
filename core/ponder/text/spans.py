"""Finds the sentences, the names and what is struck out in a text."""

import re

from ponder.text.vocabulary import STOP_WORDS

# In Markdown, which is kept as it is written.
STRUCK_OUT = re.compile(r"(?<!~)~~(?=[^\s~]).+?(?<=[^\s~])~~|<(s|del|strike)>.*?</\1>", re.DOTALL)

_SENTENCE_END = re.compile(r"""[.!?…]+["'”’)\]*_]*(?=\s)|[。！？।॥]|\n""")
_ABBREVIATION = re.compile(
    r"(?:\b(?:[A-Za-z]|Mrs?|Ms|Dr|Prof|S[tr]|Jr|Mt|Lt|Gen|Col|Capt|Rev|Gov|Sen|Inc|Ltd|Co|Corp|Bros"
    r"|Nos?|Op|Vol|Fig|vs|ca|cf|approx|Jan|Feb|Aug|Sept?|Oct|Nov|Dec)|^\s*\d{1,2})$",
    re.MULTILINE,
)
_NEW_BLOCK = re.compile(r"[ \t]*(?:\n|[-*+>#|]|\d{1,3}[.)]\s|```|~~~|$)")
_NAME_TOKEN = re.compile(r"[^\W_](?:\w|[-.'’&/](?=\w))*")
_NAME_JOINERS = frozenset(
    "of the de du da di del della der den van von la le el al bin ibn y".split()  # noqa: SIM905
)
_IDENTIFIER = re.compile(r"[^\W\d_].*(?:_|\d|[a-z][A-Z])")


def sentences(text: str) -> list[tuple[int, int]]:
    """The start and end of each sentence. Together they hold everything but white space."""
    spans: list[tuple[int, int]] = []
    start = 0
    for end in [*(m.end() for m in _SENTENCE_END.finditer(text) if _ends(text, m)), len(text)]:
        piece = text[start:end]
        if piece.strip():
            spans.append((end - len(piece.lstrip()), start + len(piece.rstrip())))
        start = end
    return spans


def _ends(text: str, mark: re.Match[str]) -> bool:
    if mark[0] == "\n":  # Prose may be wrapped, so a line ends a sentence only where a block does.
        line = text[text.rfind("\n", 0, mark.start()) + 1 : mark.start()].strip()
        following = text[mark.end() : mark.end() + 1]
        return (
            bool(_NEW_BLOCK.match(text, mark.end()))
            or line.startswith(("#", "|", "```", "~~~"))
            or (following.isupper() and not 60 <= len(line) <= 120)
        )
    if text[mark.end() : mark.end() + 8].lstrip()[:1].islower():
        return False
    return mark[0] != "." or not _ABBREVIATION.search(text, max(0, mark.start() - 8), mark.start())


def names(text: str) -> list[tuple[int, int]]:
    """The start and end of each run of capitalised words, and of each identifier."""
    spans: list[tuple[int, int]] = []
    joined_to = -1  # Where the name being read, and any joiners after it, end.
    for token in _NAME_TOKEN.finditer(text):
        word = token[0]
        if joined_to < 0 and word.isalpha() and word.islower():
            continue
        word = word[:-2] if word.endswith(("'s", "’s")) else word
        gap = text[joined_to : token.start()] if joined_to >= 0 else None
        after_initial = gap == ". " and _ABBREVIATION.search(text, max(0, joined_to - 8), joined_to)
        continues = gap in (" ", " & ") or bool(after_initial)
        end = token.start() + len(word)
        if word[0].isupper() or _IDENTIFIER.match(word) or (continues and _is_numeral(word)):
            if continues:
                spans[-1] = (spans[-1][0], end)
            elif word.lower() in STOP_WORDS and word != "US":
                joined_to = -1
                continue
            else:
                spans.append((token.start(), end))
            joined_to = end
        else:
            joined_to = end if continues and word in _NAME_JOINERS else -1
    return spans


def _is_numeral(word: str) -> bool:
    return word.isdigit() and len(word) < 4
