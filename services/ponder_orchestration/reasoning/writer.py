"""What a writer does, and the local one, which quotes in the shape that the question calls for."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

from ponder.conventions.cues import cues_between, place_in_time
from ponder.conventions.formats import format_of
from ponder.text import names, nearest_heading, terms, with_heading
from ponder.text.languages import is_foreign_query
from ponder.v1 import plan_pb2
from ponder.v1.answer_pb2 import VERDICT_INSUFFICIENT, Answer, Citation
from ponder.v1.documents_pb2 import (
    IMPORTANCE_HIGH,
    IMPORTANCE_LOW,
    IMPORTANCE_MEDIUM,
    Importance,
    Passage,
)
from ponder.v1.evaluation_pb2 import Conclusion, Proof
from ponder.v1.evidence_pb2 import Dossier
from ponder_orchestration.reasoning.markdown import code_block, fenced, inline, list_marker

_PLACE_FIELDS = ("source", "page", "section", "recording_id")
# A name in lower case shows by its want of an article: "how do I install npm".
_BARE_OBJECT = re.compile(r"\bhow (?:to|\w+ I) \w+ (?:(?:up|off|down) )?+(\w+)", re.I)
_RARE = 0.7


@dataclass(frozen=True)
class Brief:
    question: str
    conclusion: Conclusion
    dossier: Dossier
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
        answer = quoted(brief.conclusion, brief.dossier, brief.interruption)
        for section in answer.sections:
            show(answer.text[section.start : section.end])
        return answer


def quoted(conclusion: Conclusion, dossier: Dossier, interruption: str = "") -> Answer:
    draft = _Draft(dossier)
    draft.answer.verdict = conclusion.verdict
    draft.answer.missing.extend(conclusion.missing)
    proofs = list({(p.passage_id, p.start, p.end): p for p in conclusion.proofs}.values())
    if conclusion.HasField("short_answer"):
        short = draft.answer.short_answer = conclusion.short_answer
        shown = short.capitalize() if short in ("yes", "no") else inline(short)
        draft.add(f"**{shown}**", IMPORTANCE_HIGH, proofs, then="\n\n")

    refused = conclusion.verdict == VERDICT_INSUFFICIENT
    only_close = refused and not any(proof.sub_query_id for proof in proofs)
    if refused:
        lead = interruption or "The documents that I searched do not answer this"
        offer = " These come closest:" if only_close else " This much is there:"
        draft.add(f"{lead}.{offer if proofs else ''}", then="\n\n")
    elif not conclusion.HasField("short_answer") and (unsaid := _unmentioned(proofs, dossier)):
        draft.add(f"None of these passages mentions “{inline(unsaid)}”.", then="\n\n")
    if only_close or dossier.plan.listing:
        for proof in proofs:
            title = draft.passages[proof.passage_id].title
            importance = IMPORTANCE_LOW if refused else IMPORTANCE_HIGH
            draft.quote(proof, importance, lead=f"- **{inline(title)}**: " if title else "- ")
    else:
        groups = _grouped(proofs, dossier, draft.passages)
        for heading, group in groups.items():
            if heading and len(groups) > 1:
                draft.add(f"### {inline(heading)}", then="\n\n")
            draft.paragraphs(group)

    if conclusion.missing:
        draft.add(open_points(conclusion, interruption))
    return draft.finished()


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
    if cues := cues_between(passage.cues.values, citation.start, citation.end):
        place_in_time(citation, cues)
    return citation


def _unmentioned(proofs: Sequence[Proof], dossier: Dossier) -> str | None:
    """A rare name of the question that the answer's sources lack, so may not be about."""
    if dossier.plan.look_up or len(dossier.plan.sub_queries) != 1:
        return None
    asked = dossier.plan.sub_queries[0].text
    if is_foreign_query(asked):
        return None
    cited = {proof.passage_id for proof in proofs}
    held = {term for p in dossier.passages if p.id in cited for term in terms(with_heading(p))}
    for name in [*(asked[a:b] for a, b in names(asked) if a), *_BARE_OBJECT.findall(asked)]:
        if any(dossier.term_rarity.get(t, 0) >= _RARE and t not in held for t in terms(name)):
            return name
    return None


def _grouped(
    proofs: Iterable[Proof], dossier: Dossier, passages: dict[str, Passage]
) -> dict[str, list[Proof]]:
    """By side or part where the question has them, and an account by its sources' headings."""
    plan = dossier.plan
    topics = {sub_query.id: sub_query.topic for sub_query in plan.sub_queries}
    groups: dict[str, list[Proof]] = {}
    for proof in proofs:
        heading = topics.get(proof.sub_query_id, "")
        if plan.intent in (plan_pb2.INTENT_EXPLORATION, plan_pb2.INTENT_HOW_TO):
            passage = passages[proof.passage_id]
            heading = nearest_heading(passage)
        elif plan.intent == plan_pb2.INTENT_COMPARISON and not heading:
            heading = "Side by side"
        elif plan.intent == plan_pb2.INTENT_MULTI_PART:
            heading = heading[:1].upper() + heading[1:]
        groups.setdefault(heading, []).append(proof)
    return groups


class _Draft:
    def __init__(self, dossier: Dossier) -> None:
        self.answer = Answer()
        self.passages = {passage.id: passage for passage in dossier.passages}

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
        if block := fenced(words) if format_of(passage.source) == "code" else code_block(words):
            self.add(f"{block}\n", importance, [proof], then="\n\n")
        else:
            speaker = self.answer.citations[self._cite(proof) - 1].speaker
            speaker = f"{inline(speaker)}: " if speaker and not words.startswith(speaker) else ""
            lead = lead or list_marker(words)
            self.add(f"{lead}{speaker}{inline(words)}", importance, [proof], then="\n\n")

    def paragraphs(self, proofs: Sequence[Proof]) -> None:
        seen: set[str] = set()
        for proof in proofs:
            first = proof.sub_query_id not in seen or not proof.sub_query_id
            seen.add(proof.sub_query_id)
            self.quote(proof, IMPORTANCE_HIGH if first else IMPORTANCE_MEDIUM)

    def finished(self) -> Answer:
        self.answer.text = self.answer.text.rstrip()
        self.answer.sections[-1].end = len(self.answer.text)
        return self.answer

    def _cite(self, proof: Proof) -> int:
        passage, citations = self.passages[proof.passage_id], self.answer.citations
        start, end = passage.start + proof.start, passage.start + proof.end
        for known in citations:
            if (known.passage_id, known.start, known.end) == (passage.id, start, end):
                return known.number
        citations.append(citation_of(passage, proof.start, proof.end, len(citations) + 1))
        return len(citations)
