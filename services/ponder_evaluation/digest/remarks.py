"""The sentences of some passages, each with its speaker and its place in its document."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from ponder.conventions.formats import file_of, format_of
from ponder.conventions.speakers import is_called
from ponder.text import nearest_heading, terms
from ponder.text.speech import as_meant
from ponder.v1.documents_pb2 import BLOCK_KIND_CODE, Passage
from ponder.v1.plan_pb2 import SubQuery
from ponder_evaluation.cues import EMPTY_WORDS, cues_over
from ponder_evaluation.quotes.blocks import Block
from ponder_evaluation.quotes.mail import end_of_headers
from ponder_evaluation.quotes.units import Section, sections_by_passage

_LABEL = 60

Occasion = tuple[str, str, str]  # A date, a collection and a document's id.


@dataclass(eq=False)
class Remark:
    section: Section
    place: int
    passage: Passage
    text: str
    lead: str  # The line or the item that it stands under, if any.
    before: "Remark | None" = field(default=None, repr=False)
    after: "Remark | None" = field(default=None, repr=False)
    # The chances that it states a "decision" and an "action", that a summary keeps it, and that
    # it belongs in the answer.
    states: dict[str, float] = field(default_factory=dict)
    key: float = 0.0
    chance: float = 0.0

    @property
    def block(self) -> Block:
        return self.section.blocks[self.place]

    @property
    def offset(self) -> int:
        """In its document."""
        return self.section.passages[0].start + self.block.start

    @property
    def told(self) -> str:
        """As a reader is shown it: after a label such as "Action items:" that it stands under."""
        return f"{self.label}: {self.text}" if self.label else self.text

    @property
    def in_place(self) -> str:
        """After its nearest heading, and the line that it stands under."""
        over = (nearest_heading(self.passage.section), self.lead[-_LABEL:])
        return ": ".join([*filter(None, over), self.text])

    @cached_property
    def label(self) -> str:
        over = (self.lead, nearest_heading(self.passage.section))
        return next(
            (line.rstrip(":") for line in over if len(line) < _LABEL and cues_over(line)), ""
        )

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(terms(self.text))

    @cached_property
    def meant(self) -> frozenset[str]:
        """Its terms, less those that any talk is full of."""
        return self.terms - EMPTY_WORDS

    @property
    def occasion(self) -> Occasion:
        return self.passage.date, self.passage.collection, self.passage.document_id

    def is_by(self, step: SubQuery) -> bool:
        return any(is_called(self.block.speaker, name) for name in step.speakers.values)

    def around(self, back: int, ahead: int) -> list["Remark"]:
        """Its neighbours under the same heading, the nearest first on each side."""
        found = []
        for side, count in (("before", back), ("after", ahead)):
            other = getattr(self, side)
            while other and count:
                found.append(other)
                other, count = getattr(other, side), count - 1
        return found


def remarks_of(passages: Iterable[Passage], misheard: Mapping[str, str]) -> list[Remark]:
    """In the order of their documents."""
    sections = dict.fromkeys(sections_by_passage(passages, misheard, by_sentence=True).values())
    found: list[Remark] = []
    for section in sorted(sections, key=lambda s: (s.passages[0].document_id, s.passages[0].start)):
        above: dict[int, str] = {}  # By depth.
        before, first = None, section.passages[0]
        is_program = format_of(file_of(first.document_id, first.source)) == "code"
        for place, block in enumerate(section.blocks):
            is_example = block.kind == BLOCK_KIND_CODE and not is_program
            if is_example or block.end <= end_of_headers(first):
                continue
            text = as_meant(section.aloud[place], misheard)
            above = {depth: line for depth, line in above.items() if depth < block.depth}
            remark = Remark(section, place, section.passage_at(block.start), text, "", before)
            remark.lead = " ".join(above.values())
            above[block.depth] = text
            if before:
                before.after = remark
            found.append(before := remark)
    return found
