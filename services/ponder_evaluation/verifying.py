"""Checks each section of an answer against the words that it cites."""

import re

from ponder.text import words
from ponder.v1.answer_pb2 import Answer, AnswerSection

_MARKER = re.compile(r"(?<!\\)\[\d+\]")
_VERDICT_WORDS = {"yes", "no"}


def verify(answer: Answer, question: str) -> None:
    """Sets `supported` and `quality`. A section that cites nothing claims nothing of a document."""
    cited = borne_out = 0
    for section in answer.sections:
        section.supported = not section.citations or _is_supported(answer, section, question)
        if section.citations:
            cited += section.end - section.start
            borne_out += (section.end - section.start) * section.supported
    if cited:
        answer.quality = borne_out / cited


def _is_supported(answer: Answer, section: AnswerSection, question: str) -> bool:
    """Every word must be its sources'. Only the short answer may also draw on the question."""
    sources = [citation for citation in answer.citations if citation.number in section.citations]
    known = set(words(" ".join(f"{c.quote} {c.title} {c.section} {c.speaker}" for c in sources)))
    said = words(_MARKER.sub("", answer.text[section.start : section.end]))
    if said == words(answer.short_answer):
        known |= _VERDICT_WORDS | set(words(question))
    return len(sources) == len(section.citations) and known.issuperset(said)
