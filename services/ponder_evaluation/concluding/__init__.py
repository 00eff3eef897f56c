"""From the judged evidence to a verdict, a short answer and the words that prove it."""

import math
from dataclasses import dataclass

from ponder.models.reader import Reader
from ponder.models.reranker import Reranker
from ponder.text import terms, with_heading
from ponder.v1 import answer_pb2, plan_pb2
from ponder.v1.documents_pb2 import IMPORTANCE_LOW, Passage
from ponder.v1.evaluation_pb2 import Conclusion, Proof
from ponder.v1.evidence_pb2 import AnswerSpan, Finding, Judgement
from ponder.v1.plan_pb2 import SubQuery
from ponder.v1.search_pb2 import Usage
from ponder_evaluation.case import Case, is_polar
from ponder_evaluation.concluding.accounts import Account
from ponder_evaluation.concluding.comparing import Side, decide
from ponder_evaluation.concluding.foreign import keyword_proofs
from ponder_evaluation.concluding.sides import Sides
from ponder_evaluation.judging.enumerations import enumeration_for
from ponder_evaluation.judging.extraction import could_answer, located
from ponder_evaluation.structure.units import best_sentence, joined_proofs, sentence_around

_CHAIN_PASSAGES = 2
_VOTING_PASSAGES = 8
_CHAIN_MARGIN = -2.0
# Two passages that are evidence together hold the answer, however unsure the reader is of it.
_PAIRED_MARGIN = -9.0
_MENDING_MARGIN = 2.0
_LONGEST_PHRASE = 14
_SURE_SIDE = 0.5
_NEAREST_PASSAGES = 3
_CLOSE = 0.5


@dataclass
class Concluding:
    case: Case
    judgement: Judgement
    reader: Reader
    reranker: Reranker
    usage: Usage

    def __post_init__(self) -> None:
        self._findings = {finding.sub_query_id: finding for finding in self.judgement.findings}
        self._evidence = [r for r in self.judgement.ranking if r.importance != IMPORTANCE_LOW]

    async def conclude(self) -> Conclusion:
        conclusion = await self._from_evidence()
        if not conclusion.proofs:
            conclusion.proofs.extend(self._proof("", key) for key in self._nearest())
        return conclusion

    async def _from_evidence(self) -> Conclusion:
        plan = self.case.plan
        needed = {sub_query.dependency for sub_query in plan.sub_queries}
        ends = [sub_query for sub_query in plan.sub_queries if sub_query.id not in needed]
        if plan.HasField("criterion"):
            return self._compare(ends)
        if ends[0].clue:
            return await self._from_clues(ends)
        listed = {end.id: self._listed(end) for end in ends}
        quotes = self.case.takes_account(ends[0]) or self._is_unread(ends[0]) or listed[ends[0].id]
        if len(ends) == 1 and not quotes:
            return await self._fact(ends[0])
        conclusion = Conclusion()
        for end in ends:
            finding = self._findings.get(end.id, Finding())
            proofs = []
            if listed[end.id]:
                proofs = listed[end.id]
            elif self._is_unread(end):
                evidence = {ranked.passage_id for ranked in self._evidence}
                found = [key for key in finding.passage_ids if key in evidence]
                proofs = keyword_proofs(self.case, end, found)
            elif self.case.takes_account(end):
                proofs = await self._account(end, finding, len(ends), list(conclusion.proofs))
                brief = 0 < len(finding.answer.text.split()) <= _LONGEST_PHRASE
                if len(ends) == 1 and finding.settled and brief and _shows(proofs, finding):
                    conclusion.short_answer = finding.answer.text
            elif self._holds(end):
                proofs = self._chain_proofs(end)
            conclusion.proofs.extend(proofs)
            # A contrast's own wording is searched as a bonus: it is the sides that must be found.
            if not proofs and (end.topic or plan.intent != plan_pb2.INTENT_COMPARISON):
                conclusion.missing.append(self._first_gap(end))
        return _with_verdict(conclusion)

    async def _fact(self, end: SubQuery) -> Conclusion:
        """One answer, from the planned chain or else from the evidence read as a whole."""
        finding = self._findings.get(end.id, Finding())
        chained = end.HasField("dependency")
        if self._holds(end) and (chained or self.case.plan.complexity == 1):
            return _answered(finding.answer.text, self._chain_proofs(end))
        together = await self._read_together() if self.case.plan.complexity > 1 else None
        if together and chained and not self._mends(end, *together):
            together = None
        if self._holds(end) and (together is None or finding.answer.margin >= together[1].margin):
            return _answered(finding.answer.text, self._chain_proofs(end))
        return self._answered_by(*together) if together else self._insufficient([end])

    def _mends(self, end: SubQuery, passage_id: str, span: AnswerSpan) -> bool:
        """Whether a reading of the whole can stand in for a chain that broke.

        Asked when someone's father died and shown only the son's passage, the reader gives the
        son's death. So the answer must not come from the passage of a link that held.
        """
        held = [self._findings[step.id] for step in self._chain(end) if self._holds(step)]
        elsewhere = all(finding.passage_ids[0] != passage_id for finding in held)
        repeats = any(set(terms(span.text)) & set(terms(finding.answer.text)) for finding in held)
        return elsewhere and not repeats and span.margin >= _MENDING_MARGIN

    async def _from_clues(self, clues: list[SubQuery]) -> Conclusion:
        found = [self._findings[clue.id] for clue in clues if self._holds(clue)]
        if not self._evidence:
            return self._insufficient(clues)
        proofs = [self._proof(f.sub_query_id, f.passage_ids[0]) for f in found]
        if not is_polar(self.case.question) and (common := await self._common_name(clues[0])):
            passage_id, span = common
            return _answered(span.text, [self._proof("", passage_id, span), *proofs])
        proofs = proofs or [self._proof("", self._evidence[0].passage_id)]
        missing = [clue.text for clue in clues if not self._holds(clue)]
        return _with_verdict(Conclusion(proofs=proofs, missing=missing))

    async def _common_name(self, asking: SubQuery) -> tuple[str, AnswerSpan] | None:
        """What clues describe is named in several of their documents. The reader knows its kind."""
        best = self.judgement.ranking[:_VOTING_PASSAGES]
        passages = [self.case.passages[r.passage_id] for r in self._evidence[:_CHAIN_PASSAGES]]
        pairs = [(f"{asking.text}?", with_heading(passage)) for passage in passages]
        read = zip(passages, await self.reader.read(pairs, self.usage), strict=True)
        found = [(p.id, located(p, span)) for p, spans in read for span in spans]

        def votes(span: AnswerSpan) -> float:
            named = set(terms(span.text)) - set(terms(self.case.question))
            naming = {
                self.case.document_of(ranked.passage_id): ranked.score
                for ranked in reversed(best)
                if named and named <= self.case.terms[ranked.passage_id]
            }
            return sum(naming.values()) + span.margin / 20 if len(naming) > 1 else -math.inf

        names = [(key, span) for key, span in found if not span.text.islower()]
        winner = max(names, key=lambda name: votes(name[1]), default=None)
        return winner if winner and votes(winner[1]) > 0 else None

    def _compare(self, ends: list[SubQuery]) -> Conclusion:
        conclusion = Conclusion()
        sides = []
        for end in ends:
            *earlier, _ = self._chain(end)
            finding = self._findings.get(end.id, Finding())
            on_side = {ranked.passage_id for ranked in self._evidence} & {*finding.passage_ids[:1]}
            if on_side and all(map(self._holds, earlier)):
                conclusion.proofs.extend(self._chain_proofs(end))
                sure = finding.confidence >= _SURE_SIDE
                text = self.case.passages[finding.passage_ids[0]].text
                sides.append(Side(end.topic, end.text, finding.answer.text, sure, text))
            else:
                conclusion.missing.append(self._first_gap(end))
        if not conclusion.missing and (verdict := decide(self.case.plan.criterion, sides)):
            conclusion.short_answer = verdict
        elif not conclusion.missing:
            conclusion.missing.extend(end.text for end in ends if not self._holds(end))
        return _with_verdict(conclusion)

    async def _account(
        self, end: SubQuery, finding: Finding, parts: int, quoted: list[Proof]
    ) -> list[Proof]:
        scores = {ranked.passage_id: ranked.score for ranked in self._evidence}
        # A passage that deals with every side of a contrast serves each, whichever found it.
        sides = Sides(self.case)
        shared = [key for key in scores if sides.all_in(self.case.passages[key].text)]
        evidence = {key: scores[key] for key in [*shared, *finding.passage_ids] if key in scores}
        account = Account(self.case, end, evidence, self.reranker, self.usage)
        return await account.proofs(finding, parts, quoted)

    async def _read_together(self) -> tuple[str, AnswerSpan] | None:
        """Some answers only show when the passages of a chain are read as one."""
        passages = [self.case.passages[r.passage_id] for r in self._evidence[:_CHAIN_PASSAGES]]
        if not passages:
            return None
        least = _PAIRED_MARGIN if len(passages) > 1 else _CHAIN_MARGIN
        joined = Passage(text=" ".join(map(with_heading, passages)))
        [spans] = await self.reader.read([(self.case.question, joined.text)], self.usage)
        for span in spans:
            offset = 0
            for passage in passages:
                length = len(with_heading(passage))
                if offset <= span.start and span.end <= offset + length:
                    own = span._replace(start=span.start - offset, end=span.end - offset)
                    found = located(passage, own)
                    if found.margin >= least and could_answer(found.text, self.case.question):
                        return passage.id, found
                offset += length + 1
        return None

    def _answered_by(self, passage_id: str, span: AnswerSpan) -> Conclusion:
        read = [ranked.passage_id for ranked in self._evidence[:_CHAIN_PASSAGES]]
        proofs = [self._proof("", key) for key in read if key != passage_id]
        return _answered(span.text, [*proofs, self._proof("", passage_id, span)])

    def _insufficient(self, ends: list[SubQuery]) -> Conclusion:
        """The links of a broken chain that do hold are still shown."""
        steps = [step for end in ends for step in self._chain(end)[:-1] if self._holds(step)]
        proofs = [self._chain_proofs(step)[-1] for step in steps]
        missing = [self._first_gap(end) for end in ends]
        return Conclusion(verdict=answer_pb2.VERDICT_INSUFFICIENT, proofs=proofs, missing=missing)

    def _nearest(self) -> list[str]:
        """Where to look, for someone who has been refused: any evidence, then what is close."""
        leads = [lead for leads in self.case.leads.values() for lead in leads]
        close = [lead for lead in leads if min(lead.on_topic, lead.covered) >= _CLOSE]
        close.sort(key=lambda lead: -lead.on_topic)
        found = [r.passage_id for r in self._evidence] + [lead.passage_id for lead in close]
        return list(dict.fromkeys(found))[:_NEAREST_PASSAGES]

    def _listed(self, end: SubQuery) -> list[Proof]:
        listed = enumeration_for(self.case, end) if self._holds(end) else None
        if listed is None or listed.passage_id != self._findings[end.id].passage_ids[0]:
            return []
        return joined_proofs(listed.units, end.id)

    def _chain(self, end: SubQuery) -> list[SubQuery]:
        before = self.case.sub_queries.get(end.dependency)
        return [*(self._chain(before) if before else []), end]

    def _is_unread(self, end: SubQuery) -> bool:
        """A language model may have found an answer where the reader could not."""
        answered = self._findings.get(end.id, Finding()).HasField("answer")
        return self.case.rests_on_foreign_text(end) and not answered

    def _holds(self, end: SubQuery) -> bool:
        return all(self._findings.get(step.id, Finding()).settled for step in self._chain(end))

    def _first_gap(self, end: SubQuery) -> str:
        return next((step for step in self._chain(end) if not self._holds(step)), end).text

    def _chain_proofs(self, end: SubQuery) -> list[Proof]:
        findings = [self._findings[step.id] for step in self._chain(end)]
        return [
            self._proof(f.sub_query_id, f.passage_ids[0], f.answer if f.settled else None)
            for f in findings
        ]

    def _proof(self, sub_query_id: str, passage_id: str, span: AnswerSpan | None = None) -> Proof:
        text = self.case.passages[passage_id].text
        if span is not None and span.end:
            start, end = sentence_around(text, span.start, span.end)
        else:
            asked = self.case.sub_queries[sub_query_id].text if sub_query_id else self.case.question
            start, end = best_sentence(self.case.passages[passage_id], asked, self.case.rarity)
        return Proof(sub_query_id=sub_query_id, passage_id=passage_id, start=start, end=end)


def _shows(proofs: list[Proof], finding: Finding) -> bool:
    """Whether they hold its answer. One from a heading goes with any words of its passage."""
    answer = finding.answer
    own = [proof for proof in proofs if proof.passage_id == finding.passage_ids[0]]
    return any(not answer.end or proof.start <= answer.start < proof.end for proof in own)


def _answered(short_answer: str, proofs: list[Proof]) -> Conclusion:
    return _with_verdict(Conclusion(short_answer=short_answer or None, proofs=proofs))


def _with_verdict(conclusion: Conclusion) -> Conclusion:
    conclusion.verdict = answer_pb2.VERDICT_INSUFFICIENT
    if conclusion.proofs:
        complete = not conclusion.missing
        conclusion.verdict = answer_pb2.VERDICT_ANSWERED if complete else answer_pb2.VERDICT_PARTIAL
    return conclusion
