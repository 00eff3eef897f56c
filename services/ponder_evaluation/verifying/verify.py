"""Checks each section of an answer against the words that it cites."""

import re
from collections.abc import Iterator, Sequence

from ponder.conventions.places import when_said
from ponder.text import sentences, words
from ponder.v1.answer_pb2 import Answer, AnswerSection, Citation, Excerpt
from ponder.v1.evaluation_pb2 import VerifyRequest, VerifyResponse
from ponder.v1.plan_pb2 import Thinking
from ponder_evaluation.verifying.particulars import absent, misplaced
from ponder_evaluation.verifying.polarity import contradiction
from ponder_evaluation.verifying.sources import Source, drawn_on, root_of, roots_of
from ponder_evaluation.verifying.tokens import Token, tokens_of

_MARKER = re.compile(r"(?<!\\)\[\d+\]")
_LAYOUT = re.compile(r"^[ \t]*(?:[-*+>]|\d{1,3}[.)])\s+|[*_`]", re.MULTILINE)
_LEFT_OVER = re.compile(r"\*\*| +(?=[.,;](?:\s|$))")  # Bold's stars, and the room of a marker.
_CODE = re.compile(r"\s*(?:```|~~~)[^\n]*\n(.*)", re.DOTALL)
_DOCUMENTS = r"(?:documents?|sources?|passages?|evidence|texts?|context)"
_NOT_FOUND = re.compile(
    rf"(?:the |these )?(?:\w+ )?{_DOCUMENTS} (?:\w+ ){{0,3}}(?:do|does|did)(?: not|n['’]t) "
    r"(?:say|state|mention|answer|give|show|specify|contain|include|provide|cover|name|tell)\b"
    r"|(?:I|we) (?:could ?n[o'’]t|cannot|did not) find\b|(?:there is )?no (?:information|mention)\b"
    r"|not found:|still open:",
    re.IGNORECASE,
)
_ATTRIBUTION = re.compile(
    rf"(?:according to|based on) the (?:\w+ )?{_DOCUMENTS},? "
    rf"|the {_DOCUMENTS} (?:says?|states?|shows?) that ",
    re.IGNORECASE,
)
_VERDICT_WORDS = {"yes", "no"}
_LEAST_SHARED = 0.6
_LONGEST_LEAD_IN_WORDS = 12


def verify(request: VerifyRequest) -> VerifyResponse:
    response = VerifyResponse(answer=request.answer)
    answer = response.answer
    verifier = (_Paraphrases if request.generated else _Quotations)(answer, request.question)
    claims = [section for section in answer.sections if verifier.makes_claim(section)]
    for section in claims:
        if problem := verifier.problem_with(section):
            section.problem = problem
    for section in answer.sections:
        section.supported = not section.problem
    for citation in answer.citations:
        _narrow(citation, [excerpt for section in claims for excerpt in section.excerpts])

    if length := sum(section.end - section.start for section in claims):
        response.supported = sum(s.end - s.start for s in claims if s.supported) / length
    failures = [
        f"“{_in_plain_words(verifier.said(section))}” is not supported: {section.problem}."
        for section in claims
        if section.problem
    ]
    response.critique = "\n".join(failures)
    response.thinking.extend(Thinking(service="evaluation", text=text) for text in failures[:3])
    return response


def _in_plain_words(said: str) -> str:
    return " ".join(_LEFT_OVER.sub("", said).split())


class _Quotations:
    """For the local writer, which only quotes, and cites nothing where it claims nothing."""

    def __init__(self, answer: Answer, question: str) -> None:
        self._answer = answer
        self._question = question
        self._citations = {citation.number: citation for citation in answer.citations}

    def said(self, section: AnswerSection) -> str:
        text = self._answer.text[section.start : section.end]
        code = _CODE.match(text)  # whose brackets are no markers
        return code[1].rpartition("\n```")[0] or code[1] if code else _MARKER.sub("", text).strip()

    def makes_claim(self, section: AnswerSection) -> bool:
        return bool(section.citations)

    def problem_with(self, section: AnswerSection) -> str | None:
        if unknown := [number for number in section.citations if number not in self._citations]:
            return f"there is no source [{unknown[0]}]"
        return self._against(section, [self._citations[number] for number in section.citations])

    def _against(self, section: AnswerSection, cited: Sequence[Citation]) -> str | None:
        """Every word must be its sources'. Only the short answer may also draw on the question."""
        told = (f"{c.quote} {c.title} {c.section} {c.speaker} {when_said(c)}" for c in cited)
        known = set(words(" ".join(told)))
        if self._is_short_answer(section):
            known |= _VERDICT_WORDS | set(words(self._question))
        foreign = [word for word in words(self.said(section)) if word not in known]
        return f"its sources do not have “{foreign[0]}”" if foreign else None

    def _is_short_answer(self, section: AnswerSection) -> bool:
        return words(self.said(section)) == words(self._answer.short_answer)


class _Paraphrases(_Quotations):
    """For a language model, which chooses its own words and may claim anything anywhere."""

    def __init__(self, answer: Answer, question: str) -> None:
        super().__init__(answer, question)
        self._sources = {number: Source(cited) for number, cited in self._citations.items()}
        # The last step of a chain may name the first, which another citation vouches for.
        cited = {token.key for source in self._sources.values() for token in source.tokens}
        self._given = [token for token in tokens_of(question) if token.key in cited]

    def makes_claim(self, section: AnswerSection) -> bool:
        gaps = words(" ".join(self._answer.missing))
        if gaps and not section.citations and words(self.said(section))[-len(gaps) :] == gaps:
            return False  # It lists what was not found.
        return bool(_CODE.match(self._answer.text, section.start) or [*self._claims(section)])

    def _against(self, section: AnswerSection, cited: Sequence[Citation]) -> str | None:
        is_code = _CODE.match(self._answer.text, section.start)
        if is_code or (self._is_short_answer(section) and not cited):
            return super()._against(section, cited or self._answer.citations)
        if not cited:
            return "it cites no source"
        sources = [self._sources[citation.number] for citation in cited]
        problems = [self._check(claim, sources, section) for claim in self._claims(section)]
        return next(filter(None, problems), None)

    def _claims(self, section: AnswerSection) -> Iterator[list[Token]]:
        """Its sentences, but for headings, lead-ins and notes of what was not found."""
        text = _LAYOUT.sub("", self.said(section))
        for start, end in sentences(text):
            sentence = _ATTRIBUTION.sub("", text[start:end])
            brief = len(sentence.split()) <= _LONGEST_LEAD_IN_WORDS and not section.citations
            frames = brief and (sentence.startswith("#") or sentence.endswith(":"))
            note = _NOT_FOUND.match(sentence) and not re.search(r";|\bbut\b", sentence)
            tokens = tokens_of(sentence)
            if roots_of(tokens) and not (frames or note):
                yield tokens

    def _check(
        self, claim: list[Token], sources: Sequence[Source], section: AnswerSection
    ) -> str | None:
        support = drawn_on(claim, sources)
        section.excerpts.extend(s.excerpt for s in support if s.excerpt not in section.excerpts)
        known = [*self._given, *(token for source in sources for token in source.tokens)]
        roots = roots_of(known)
        meant = [token for token in claim if token.has_meaning]
        foreign = [token.text for token in meant if root_of(token) not in roots]
        strays = len(foreign) > (1 - _LEAST_SHARED) * len(meant)
        unsaid = f"its sources say nothing of “{' '.join(foreign[:4])}”"
        return (
            absent(claim, known)
            or (unsaid if strays else None)
            or misplaced(claim, support, sources)
            or contradiction(claim, support)
        )


def _narrow(citation: Citation, excerpts: Sequence[Excerpt]) -> None:
    """To the stretch from the first sentence that the answer draws on to the last."""
    if own := [excerpt for excerpt in excerpts if excerpt.citation == citation.number]:
        start, end = min(e.start for e in own), max(e.end for e in own)
        citation.quote = citation.quote[start - citation.start : end - citation.start]
        citation.start, citation.end = start, end
