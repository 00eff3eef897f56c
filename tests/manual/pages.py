"""The manual's pages, as their blocks, links and anchors. CONTRIBUTING.md explains the marks."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PROGRAMS = ("sh", "console", "python")

_MARK = re.compile(r"<!-- (not run|until|proto): (.+) -->\n")


@dataclass(frozen=True)
class Block:
    place: str
    language: str
    text: str
    marks: dict[str, str]

    @property
    def runs(self):
        return self.language in PROGRAMS and "not run" not in self.marks

    @property
    def steps(self):
        """Each command, with the lines that it is shown to print."""
        if self.language == "python":
            return [(self.text, re.findall(r"# → (.*)", self.text))]
        if self.language == "sh":
            return [(self.text, [])]
        sessions = re.findall(r"(?m)^\$ ((?:.*\\\n)*.*\n)((?:(?!\$ ).*\n)*)", self.text)
        assert self.text.startswith("$ "), f"{self.place}: a console block starts with a command"
        return [(command, shown.splitlines()) for command, shown in sessions]


class Page:
    def __init__(self, path):
        self.path = path
        self.text = path.read_text()

    def __str__(self):
        return self.path.name

    @cached_property
    def _tokens(self):
        return MarkdownIt("commonmark").enable("table").parse(self.text)

    @cached_property
    def blocks(self):
        found = []
        for before, token in pairwise([None, *self._tokens]):
            if token.type in ("fence", "code_block"):
                mark = before and _MARK.fullmatch(before.content)
                marks = {mark[1]: mark[2]} if mark else {}
                found.append(Block(f"{self}:{token.map[0] + 1}", token.info, token.content, marks))
        return found

    @property
    def links(self):
        found = (token.attrGet("href") or token.attrGet("src") for token in self._inline)
        return [link for link in found if link]

    @property
    def code_spans(self):
        return [token.content for token in self._inline if token.type == "code_inline"]

    @cached_property
    def anchors(self):
        """As GitHub makes them."""
        headings = (b.content for a, b in pairwise(self._tokens) if a.type == "heading_open")
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    @property
    def _inline(self):
        return [child for token in self._tokens for child in token.children or []]


PAGES = [Page(path) for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])]
REFERENCE = [Page(path) for path in sorted(ROOT.glob("docs/reference/*.md"))]
BLOCKS = [block for page in PAGES for block in page.blocks]


def page_named(name):
    return next(page for page in PAGES if str(page) == name)
