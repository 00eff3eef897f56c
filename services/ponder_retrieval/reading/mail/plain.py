"""Takes a plain-text body apart into lines, and joins those that were only wrapped."""

import re
from collections.abc import Iterator
from itertools import groupby

from ponder_retrieval.reading.html.blocks import Block, Kind, Quote

_QUOTED = re.compile(r" {0,3}(?:> ?)+")
# A mailbox's escape, or a comparison such as ">5 kg" or ">= 3".
_NOT_QUOTED = re.compile(r">From [^:]|>=|>[$€£]?\d")
_STARTS_AFRESH = re.compile(r"\s{2}|\s*(?:[-*•+>|]|\w{1,2}[.)]\s|[A-Z][\w-]*(?: \w+)?:\s)")
_NARROWEST_WRAP, _WIDEST_WRAP = 64, 80


def lines_of(
    text: str, quote: Quote = Quote.NONE, *, flowed: bool = False, deletes_space: bool = False
) -> list[Block]:
    """A block for each, labelled with its `>` marks.

    In flowed text, a space at a line's end says that it goes on.
    """
    lines: list[tuple[str, list[str]]] = []
    goes_on = False
    for line in text.split("\n"):
        found = _QUOTED.match(line)
        in_quote = bool(lines and lines[-1][0])
        if (flowed and line.startswith(" ")) or (_NOT_QUOTED.match(line) and not in_quote):
            found = None
        marks, words = (">" * found[0].count(">"), line[found.end() :]) if found else ("", line)
        if not (goes_on and words and lines[-1][0] == marks):
            lines.append((marks, []))
        goes_on = flowed and words.endswith(" ") and words != "-- "
        words = words.removeprefix(" ") if flowed and not marks else words
        lines[-1][1].append(words[:-1] if goes_on and deletes_space else words)
    return [
        Block(Kind.PARAGRAPH, "".join(words), label=marks, quote=Quote.CITED if marks else quote)
        for marks, words in lines
    ]


def paragraphs_of(lines: list[Block]) -> Iterator[Block]:
    def run(line: Block) -> tuple[bool, str, Quote]:
        return line.kind is Kind.PARAGRAPH and bool(line.text.strip()), line.label, line.quote

    for (is_prose, marks, _), same in groupby(lines, run):
        if is_prose:
            text = "".join(_unwrapped([line.text for line in same]))
            marked = (f"{marks} {line}" for line in text.strip().split("\n"))
            yield Block(Kind.PARAGRAPH, "\n".join(marked))
        else:
            yield from same


def _unwrapped(lines: list[str]) -> Iterator[str]:
    """Each line, with what follows it: a space if the next word did not fit, or a line break."""
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        line, word = line.rstrip(), following.strip().partition(" ")[0]
        was_full = len(line) <= _WIDEST_WRAP and len(line) + 1 + len(word) > _NARROWEST_WRAP
        is_prose = "  " not in line.strip().replace(".  ", ". ") and "\t" not in line
        yield line + (
            " " if was_full and is_prose and not _STARTS_AFRESH.match(following) else "\n"
        )
