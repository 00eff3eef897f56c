"""What a writer does, and the local one, which lays out quotes under their headings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from ponder.conventions.cues import place_in_speech
from ponder.conventions.days import written
from ponder.conventions.formats import file_of, format_of
from ponder.conventions.places import time_of
from ponder.conventions.speakers import fullest
from ponder.conventions.steps import is_digest
from ponder.text import heading_of
from ponder.text import words as words_in
from ponder.text.dates import first_date
from ponder.text.speech import has_filler, without_filler, without_opener
from ponder.v1.answer_pb2 import VERDICT_INSUFFICIENT, Answer, Citation
from ponder.v1.documents_pb2 import (
    BLOCK_KIND_CODE,
    BLOCK_KIND_PROSE,
    IMPORTANCE_HIGH,
    IMPORTANCE_LOW,
    IMPORTANCE_MEDIUM,
    Importance,
    Passage,
)
from ponder.v1.evidence_pb2 import Conclusion, Gathered, Proof
from ponder.v1.plan_pb2 import ANSWER_TYPE_DISCUSSION, Plan, SubQuery
from ponder_orchestration.reasoning.markdown import code_block, fenced, inline, list_marker

_PLACE_FIELDS = ("source", "url", "page", "section", "recording_id", "row", "date")


@dataclass(frozen=True)
class Brief:
    question: str
    conclusion: Conclusion
    gathered: Gathered
    evidence_ids: Sequence[str]  # The best first.
    interruption: str = ""  # Why the search is incomplete, so that the documents are not blamed.
    critique: str = ""  # What was wrong with the last try.


class Writer(Protocol):
    @property
    def generates(self) -> bool:
        """Whether its words are its own, and not the sources'."""

    async def write(self, brief: Brief, show: Callable[[str], None]) -> Answer:
        """`show` is given the text as it is written."""


class QuotingWriter:
    generates = False

    async def write(self, brief: Brief, show: Callable[[str], None]) -> Answer:
        answer = quoted(brief.conclusion, brief.gathered, brief.interruption)
        for section in answer.sections:
            show(answer.text[section.start : section.end])
        return answer


def quoted(conclusion: Conclusion, gathered: Gathered, interruption: str = "") -> Answer:
    draft = _Draft(gathered)
    draft.answer.verdict = conclusion.verdict
    draft.answer.missing.extend(conclusion.missing)
    proofs = list({(p.passage_id, p.start, p.end): p for p in conclusion.proofs}.values())
    declined = conclusion.verdict == VERDICT_INSUFFICIENT
    if conclusion.HasField("short_answer"):
        short = draft.answer.short_answer = conclusion.short_answer
        shown = short.capitalize() if short in ("yes", "no") else inline(short)
        if conclusion.sure:
            draft.add(f"**{shown}**", IMPORTANCE_HIGH, draft.still_holding(proofs), then="\n\n")
        else:
            draft.add(f"The likeliest answer is “{shown}”, but check it.", then="\n\n")
    if declined:
        draft.add(f"{interruption or 'I did not find the answer'}.", then="\n\n")
        draft.add(open_points(conclusion, interruption), then="\n\n")
        if proofs:
            draft.add("This much is there:", then="\n\n")
    elif lead := _lead_of(gathered.plan):
        draft.add(lead, then="\n\n")
    if gathered.plan.listing:
        draft.listed(proofs, IMPORTANCE_HIGH)
    else:
        draft.under_headings(proofs)
    for note in conclusion.notes:
        draft.add(f"{inline(note)}.", then="\n\n")
    if conclusion.closest:
        draft.add("These come closest:", then="\n\n")
        draft.listed(conclusion.closest, IMPORTANCE_LOW)
    if conclusion.missing and not declined:
        draft.add(open_points(conclusion, interruption))
    return draft.finished()


def _lead_of(plan: Plan) -> str:
    """Chosen sentences are no reply by themselves, so it says what they were chosen for."""
    if not (steps := [step for step in plan.sub_queries if step.wants == ANSWER_TYPE_DISCUSSION]):
        return ""
    who = " and ".join(map(inline, fullest(steps[0].speakers.values))) or "was"
    return f"What {who} said about {inline(steps[0].text)}:"


def open_points(conclusion: Conclusion, interruption: str) -> str:
    blameless = interruption and conclusion.verdict != VERDICT_INSUFFICIENT
    lead = f"{interruption}. Still open:" if blameless else "Still open:"
    listed = "".join(f"\n- {inline(gap)}" for gap in conclusion.missing)
    return f"{lead if interruption else 'Not found:'}\n{listed}"


def citation_of(passage: Passage, start: int, end: int, number: int) -> Citation:
    """`start` and `end` are offsets in the passage's text."""
    citation = Citation(
        number=number,
        passage_id=passage.id,
        document_id=passage.document_id,
        collection=passage.collection,
        title=passage.title,
        quote=passage.text[start:end],
        start=passage.start + start,
        end=passage.start + end,
        **{f.name: value for f, value in passage.ListFields() if f.name in _PLACE_FIELDS},
    )
    place_in_speech(citation, passage)
    return citation


def _heading_over(passage: Passage, *, with_section: bool = True) -> str:
    """Its title, its nearest two headings, which often say whom a rule is for, and its date."""
    nearest = [name for name in passage.section.split(" > ")[-2:] if name != passage.title]
    title, day = passage.title, written(passage.date) if passage.date else ""
    if day:  # Running minutes take their title from whichever meeting comes first.
        title, nearest = title * (not _is_a_date(title)), [n for n in nearest if not _is_a_date(n)]
    heading = heading_of(title, " > ".join(nearest) if with_section else "")
    return heading if day in heading else f"{heading}, {day}".removeprefix(", ")


def _is_a_date(heading: str) -> bool:
    found = first_date(heading)
    return found is not None and not words_in(found.before + found.after)


def _said_by(citation: Citation, passage: Passage) -> str:
    """As in `Sam Lee (4:05): `, unless the words come with their own label."""
    if any(block.start <= citation.start < block.words_start for block in passage.blocks.values):
        return ""
    speaker, time = inline(citation.speaker), time_of(citation)
    said = f"{speaker} ({time})" if speaker and time else speaker or time
    return f"{said}: " if said else ""


class _Draft:
    def __init__(self, gathered: Gathered) -> None:
        self.answer = Answer()
        self.passages = {passage.id: passage for passage in gathered.passages}
        self._steps = {step.id: step for step in gathered.plan.sub_queries}

    def add(
        self,
        text: str,
        importance: Importance.ValueType = IMPORTANCE_LOW,
        proofs: Sequence[Proof] = (),
        then: str = "",
    ) -> None:
        numbers = [self._cite(proof) for proof in proofs]
        markers = "".join(f"[{number}]" for number in numbers)
        gap = "" if not markers or text.endswith("\n") else " "
        start = len(self.answer.text)
        self.answer.text += f"{text}{gap}{markers}{then}"
        self.answer.sections.add(
            start=start, end=len(self.answer.text), importance=importance, citations=numbers
        )

    def quote(self, proof: Proof, importance: Importance.ValueType, lead: str = "") -> None:
        passage = self.passages[proof.passage_id]
        words = passage.text[proof.start : proof.end]
        if proof.kind == BLOCK_KIND_CODE:
            is_program = format_of(file_of(passage.document_id, passage.source)) == "code"
            block = (not is_program and code_block(words)) or fenced(words)
            self.add(f"{block}\n", importance, [proof], then="\n\n")
        else:
            citation = self.answer.citations[self._cite(proof) - 1]
            in_digest = is_digest(self._step_of(proof))
            if has_filler(passage) and proof.sub_query_id:
                words = (
                    without_opener(without_filler(words)) if in_digest else without_filler(words)
                )
            if not lead and (in_digest or proof.kind != BLOCK_KIND_PROSE):
                lead = list_marker(words) or "- " * (in_digest or bool(citation.speaker))
            said = _said_by(citation, passage)
            self.add(f"{lead}{said}{inline(words)}", importance, [proof], then="\n\n")

    def under_headings(self, proofs: Sequence[Proof]) -> None:
        """Without its heading a quote can mean the opposite."""
        heading = header = topic = ""
        leading: dict[str, str] = {}  # By step, the date of its first quote.
        for proof in proofs:
            passage, step = self.passages[proof.passage_id], self._step_of(proof)
            own = _heading_over(passage, with_section=not step.whole)
            if "" < passage.date < leading.setdefault(step.id, passage.date):
                own = f"Earlier: {own}"
            if own != heading:
                self.add(f"### {inline(own)}" if own else "---", then="\n\n")
            if proof.topic and (own, proof.topic) != (heading, topic):
                self.add(f"#### {inline(proof.topic)}", then="\n\n")
            if proof.header and (own, proof.header) != (heading, header):
                self.add(f"{inline(proof.header)}:", then="\n\n")
            heading, header, topic = own, proof.header, proof.topic
            self.quote(proof, IMPORTANCE_MEDIUM if proof.supporting else IMPORTANCE_HIGH)

    def listed(self, proofs: Sequence[Proof], importance: Importance.ValueType) -> None:
        for proof in proofs:
            heading = _heading_over(self.passages[proof.passage_id])
            self.quote(proof, importance, lead=f"- *{inline(heading)}*: " if heading else "- ")

    def still_holding(self, proofs: Sequence[Proof]) -> list[Proof]:
        """Without those that are shown only as what was said earlier."""
        dates = [self.passages[proof.passage_id].date for proof in proofs]
        pairs = zip(proofs, dates, strict=True)
        return [proof for proof, day in pairs if not (proof.supporting and "" < day < dates[0])]

    def finished(self) -> Answer:
        self.answer.text = self.answer.text.rstrip()
        self.answer.sections[-1].end = len(self.answer.text)
        return self.answer

    def _step_of(self, proof: Proof) -> SubQuery:
        return self._steps.get(proof.sub_query_id, SubQuery())

    def _cite(self, proof: Proof) -> int:
        passage, citations = self.passages[proof.passage_id], self.answer.citations
        start, end = passage.start + proof.start, passage.start + proof.end
        for known in citations:
            if (known.passage_id, known.start, known.end) == (passage.id, start, end):
                return known.number
        citations.append(citation_of(passage, proof.start, proof.end, len(citations) + 1))
        return len(citations)
