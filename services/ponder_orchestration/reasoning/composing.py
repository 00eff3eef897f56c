"""Turns what a language model wrote into an answer: a section a sentence, each with its sources."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from ponder.text import sentences, terms, with_heading
from ponder.v1.answer_pb2 import Answer
from ponder.v1.documents_pb2 import IMPORTANCE_HIGH, IMPORTANCE_LOW, IMPORTANCE_MEDIUM, Passage
from ponder_orchestration.reasoning.markers import MarkerStream
from ponder_orchestration.reasoning.writer import citation_of

_LEAD = re.compile(r"\*\*([^*\n]{1,120})\*\*[ .]*(?:\[\d+\] ?)*\.?[ \t]*(?:\n|\Z)")
_MARKERS = re.compile(r"(?: ?\[\d+\])+")
# An uncited sentence is tied to a source only if that holds this much of it.
_LEAST_SHARED = 0.5


def compose(stream: MarkerStream, sources: Sequence[Passage], proving: set[str]) -> Answer:
    """`proving` has the ids of the sources that prove a sub-answer."""
    text, answer = stream.text.rstrip(), Answer()
    lead = _LEAD.match(text)
    if lead:
        short = re.sub(r"\\(.)", r"\1", _MARKERS.sub("", lead[1])).strip(" .")
        answer.short_answer = short.lower() if short in ("Yes", "No") else short
    for start, end in pairwise([*_starts(text, stream, lead.end() if lead else 0), len(text)]):
        words = text[start:end]
        numbers = [number for at, number in stream.markers if start <= at < end]
        is_lead = bool(lead) and start == 0
        claims = is_lead or not (words.startswith("#") or words.rstrip(" \n*").endswith(":"))
        if claims and not numbers:
            drawn_on = _drawn_on(words, sources)
            if is_lead:  # It follows from all that comes after it.
                drawn_on = stream.cited or drawn_on or [0]
            numbers = [stream.number_for(source) for source in list(drawn_on)]
            words = _marked(words, numbers)
        proves = is_lead or any(sources[stream.cited[n - 1]].id in proving for n in numbers)
        importance = IMPORTANCE_HIGH if proves else IMPORTANCE_MEDIUM if claims else IMPORTANCE_LOW
        answer.sections.add(
            start=len(answer.text),
            end=len(answer.text) + len(words),
            importance=importance,
            citations=dict.fromkeys(numbers),
        )
        answer.text += words
    for number, source in enumerate(stream.cited, 1):
        answer.citations.append(citation_of(sources[source], 0, len(sources[source].text), number))
    return answer


def _starts(text: str, stream: MarkerStream, lead_end: int) -> Iterator[int]:
    """Of each sentence and code block. Markers after a full stop belong to what is before them."""
    masked = list(text)
    for at, number in stream.markers:
        masked[at : at + len(f"[{number}]")] = " " * len(f"[{number}]")
    prose = "".join(masked)
    edges = sorted(
        {0, lead_end, len(text), *(min(at, len(text)) for b in stream.code_blocks for at in b)}
    )
    code = {start for start, _ in stream.code_blocks}
    starts = set()
    for first, last in pairwise(edges):
        whole = first in code or last == lead_end
        spans = [(0, 0)] if whole else sentences(prose[first:last])
        starts |= {
            first + start for start, end in spans if whole or terms(prose[first:][start:end])
        }
    yield from [0, *sorted(starts)[1:]]


def _drawn_on(words: str, sources: Sequence[Passage]) -> list[int]:
    """The one or two sources that hold most of a sentence, for it to be checked against."""
    said = set(terms(words))
    held = [said & set(terms(with_heading(source))) for source in sources]
    first = max(range(len(sources)), key=lambda at: len(held[at]))
    second = max(range(len(sources)), key=lambda at: len(held[at] - held[first]))
    if not said or len(held[first] | held[second]) < _LEAST_SHARED * len(said):
        return []
    return [first, second] if len(held[second] - held[first]) > 1 else [first]


def _marked(words: str, numbers: Sequence[int]) -> str:
    if not numbers:
        return words
    body = words.rstrip()
    gap = "\n" if body.endswith(("```", "~~~")) else " "
    return f"{body}{gap}{''.join(f'[{number}]' for number in numbers)}{words[len(body) :]}"
