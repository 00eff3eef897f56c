"""Groups blocks into units: the least that can be quoted and keep its meaning.

An item keeps its lead-in, a lead-in its list, and a rule the exception that follows it.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby

from ponder.text import heading_of, terms, words
from ponder.text.speech import as_meant
from ponder.v1.documents_pb2 import BLOCK_KIND_PROSE, BLOCK_KIND_ROW, Passage
from ponder.v1.evidence_pb2 import Proof
from ponder_evaluation.quotes.blocks import Block, blocks_of, read_aloud, shown_length
from ponder_evaluation.quotes.exchanges import completed, exchanges, talked_on, trimmed

# In characters. Neighbours are joined up to the first, and a group is cut past the second.
_SMALL, _LARGE = 450, 800
_LABEL = 60
_MARKS, _DATE, _TIME = 10, 28, 10
_WIDEST_GAP = 40
# A sentence that opens with one of these leans on the one before.
_EXCEPTING = {"however", "but", "except", "exception", "exceptions", "unless", "otherwise", "note"}
_LEANING = _EXCEPTING | {"this", "that", "these", "those", "it", "they", "he", "she", "his", "her"}
_LEANING |= {"instead", "please", "also", "then", "such"}


@dataclass(frozen=True, eq=False)
class Section:
    """Passages that follow one another under one heading, as one text."""

    passages: Sequence[Passage]
    misheard: Mapping[str, str] = field(default_factory=dict)
    by_sentence: bool = False

    @cached_property
    def text(self) -> str:
        """Only white space lies between passages."""
        text = ""
        for passage in self.passages:
            text = text.ljust(passage.start - self.passages[0].start) + passage.text
        return text

    @cached_property
    def blocks(self) -> Sequence[Block]:
        return list(blocks_of(self.passages, self.text, by_sentence=self.by_sentence))

    @cached_property
    def aloud(self) -> Sequence[str]:
        """Each block as a model should see it."""
        return [read_aloud(self.text[block.start : block.end], block) for block in self.blocks]

    @cached_property
    def is_conversation(self) -> bool:
        """Turns that stand under items need those as a list's do."""
        spoken = sum(block.is_speech for block in self.blocks)
        return 2 * spoken > len(self.blocks) and all(block.depth <= 1 for block in self.blocks)

    def passage_at(self, offset: int) -> Passage:
        return next(p for p in self.passages if offset < p.end - self.passages[0].start)

    @cached_property
    def units(self) -> list["Unit"]:
        if self.is_conversation:
            ends = [passage.end - self.passages[0].start for passage in self.passages]
            return [Unit(self, places) for places in exchanges(self.blocks, ends)]
        pieces = [piece for group in self.groups for piece in self._cut(group)]
        joined: list[list[int]] = []
        for piece in pieces:
            follows = joined and joined[-1][-1] + 1 == piece[0] and not self._is_row(piece[-1])
            if follows and self._size([*joined[-1], *piece]) <= _SMALL:
                joined[-1] += piece
            else:
                joined.append(piece)
        return [Unit(self, tuple(places)) for places in joined]

    @cached_property
    def groups(self) -> list[list[int]]:
        """Each paragraph with what it introduces and what leans on it."""
        groups: list[list[int]] = []
        for at, block in enumerate(self.blocks):
            before = self.text[self.blocks[at - 1].start : self.blocks[at - 1].end] if at else ""
            introduced = before.rstrip("*_").endswith((":", "?")) or len(before) < _LABEL
            led = introduced and self.blocks[at - 1].kind == BLOCK_KIND_PROSE
            if at and (
                block.kind != BLOCK_KIND_PROSE
                or block.depth
                or led
                or self._opening(at) in _LEANING
            ):
                groups[-1].append(at)
            else:
                groups.append([at])
        return groups

    def _cut(self, group: list[int]) -> Iterator[list[int]]:
        """A large group goes in pieces, each with the lead-in and the items above it."""
        if self._size(group) <= _LARGE:
            yield group
            return
        above: list[int] = []  # The paragraph that leads in, then each enclosing item.
        piece: list[int] = []
        for at in group:
            block = self.blocks[at]
            is_lead = block.kind == BLOCK_KIND_PROSE and not block.depth
            above = (
                [] if is_lead else [a for a in above if self.blocks[a].depth < max(1, block.depth)]
            )
            own = [place for place in piece if place not in above]
            full = self._size([*own, at]) > _SMALL or (own and self._is_row(at))
            replies = block.is_speech and self.blocks[at - 1].asks
            if own and full and not (replies or (is_lead and self._excepts(at))):
                yield piece
                piece = list(above)
            piece.append(at)
            if is_lead or (block.depth and block.kind != BLOCK_KIND_PROSE):
                above.append(at)
        yield piece

    def _excepts(self, at: int) -> bool:
        return self._opening(at) in _EXCEPTING

    def _opening(self, at: int) -> str:
        return "".join(words(self.text[self.blocks[at].start :][:24])[:1])

    def _is_row(self, at: int) -> bool:
        return self.blocks[at].kind == BLOCK_KIND_ROW

    def _size(self, places: Iterable[int]) -> int:
        return Unit(self, tuple(places)).size


@dataclass(frozen=True)
class Unit:
    section: Section
    places: tuple[int, ...]  # Of its blocks, in order.

    @property
    def blocks(self) -> list[Block]:
        return [self.section.blocks[at] for at in self.places]

    @cached_property
    def body(self) -> str:
        said, speaker = [], ""
        for at, block in zip(self.places, self.blocks, strict=True):
            name = f"{block.speaker}: " if block.speaker not in ("", speaker) else ""
            said.append(name + self.section.aloud[at])
            speaker = block.speaker
        return " ".join(said)

    @cached_property
    def told(self) -> str:
        """Its body, without the questions that people put."""
        kept = [at for at in self.places if not self.section.blocks[at].asks]
        return self.body if len(kept) == len(self.places) else Unit(self.section, tuple(kept)).body

    @cached_property
    def speakers(self) -> list[str]:
        return list(dict.fromkeys(block.speaker for block in self.blocks if block.speaker))

    @property
    def size(self) -> int:
        return len(self.body)

    @cached_property
    def length(self) -> int:
        """About as it is shown, with its heading and a citation for each block."""
        shown = (shown_length(self.section.text[b.start : b.end], b) for b in self.blocks)
        headers = {block.header for block in self.blocks}
        passage = self.section.passages[0]
        marks = _MARKS + _DATE * bool(passage.date)
        for at, block in zip(self.places, self.blocks, strict=True):
            if not block.is_speech:
                marks += _MARKS
            elif block.goes_on and at - 1 in self.places:
                marks += 2
            else:
                marks += _MARKS + len(block.speaker) + _TIME * passage.HasField("start_ms")
        return sum(shown) + sum(map(len, [self.heading, *headers])) + marks

    @cached_property
    def heading(self) -> str:
        return heading_of(self.section.passages[0].title, self.section.passages[0].section)

    @cached_property
    def text(self) -> str:
        """As models read it."""
        body = as_meant(self.body, self.section.misheard)
        return f"{self.heading}: {body}" if self.heading else body

    @cached_property
    def terms(self) -> set[str]:
        return set(terms(self.text))

    @cached_property
    def passage_ids(self) -> list[str]:
        """That of its last block first, since a lead-in may be in the passage before."""
        return list(dict.fromkeys(proof.passage_id for proof in reversed(self.proofs())))

    def has(self, kind: int) -> bool:
        return any(block.kind == kind for block in self.blocks)

    def joined(self, other: "Unit") -> "Unit":
        return replace(self, places=tuple(sorted({*self.places, *other.places})))

    def with_whole_list(self, length: int) -> "Unit":
        """With the rest of any list or table that it is a piece of, if that fits."""
        groups = [group for group in self.section.groups if set(group) & set(self.places)]
        lists = [
            g
            for g in groups
            if self.section.blocks[g[-1]].depth or self.section.blocks[g[-1]].kind == BLOCK_KIND_ROW
        ]
        whole = self.joined(Unit(self.section, tuple(at for group in lists for at in group)))
        return whole if whole.length <= length else self

    def grown(self, length: int) -> "Unit":
        """With as much of its section as fits: what lies inside it, what follows, then the rest."""
        if self.section.is_conversation:
            places = talked_on(
                self.section.blocks,
                self.places,
                lambda more: Unit(self.section, more).length <= length,
            )
            return replace(self, places=places)
        grown, first, last = self, self.places[0], self.places[-1]
        units = self.section.units
        inside = [unit for unit in units if first <= unit.places[0] and unit.places[-1] <= last]
        after = [unit for unit in units if unit.places[-1] > last]
        before = [unit for unit in reversed(units) if unit.places[0] < first]
        for neighbours in (inside, after, before):
            for unit in neighbours:
                if grown.joined(unit).length > length:
                    break
                grown = grown.joined(unit)
        return grown

    def narrowed_to(self, place: int, length: int) -> "Unit":
        """In a conversation: one of its sentences, with as much around it as fits."""
        return replace(self, places=completed(self.section.blocks, [place])).grown(length)

    def without_small_talk(self) -> "Unit":
        if not self.section.is_conversation:
            return self
        return replace(self, places=trimmed(self.section.blocks, self.section.text, self.places))

    def proofs(self, step_id: str = "") -> list[Proof]:
        """One for each block, or for each part of one that lies in several passages."""
        proofs: list[Proof] = []
        for at, block in zip(self.places, self.blocks, strict=True):
            for passage in self.section.passages:
                offset = passage.start - self.section.passages[0].start
                start, end = (
                    max(block.start - offset, 0),
                    min(block.end - offset, len(passage.text)),
                )
                if start >= end:
                    continue
                if block.goes_on and at - 1 in self.places and proofs[-1].passage_id == passage.id:
                    proofs[-1].end = end
                else:
                    proof = Proof(sub_query_id=step_id, passage_id=passage.id, start=start, end=end)
                    proof.kind, proof.header = block.kind, block.header
                    proofs.append(proof)
        return proofs


def sections_by_passage(
    passages: Iterable[Passage],
    misheard: Mapping[str, str] | None = None,
    *,
    by_sentence: bool = False,
) -> dict[str, Section]:
    """The section of each passage, as far as these passages give it."""

    def place(passage: Passage) -> tuple[str, str, str]:
        return passage.collection, passage.document_id, passage.section

    found: dict[str, Section] = {}
    for _, under_heading in groupby(sorted(passages, key=lambda p: (place(p), p.start)), place):
        runs: list[list[Passage]] = []
        for passage in under_heading:
            if runs and 0 <= passage.start - runs[-1][-1].end <= _WIDEST_GAP:
                runs[-1].append(passage)
            else:
                runs.append([passage])
        for section in (Section(run, misheard or {}, by_sentence) for run in runs):
            found |= {passage.id: section for passage in section.passages}
    return found
