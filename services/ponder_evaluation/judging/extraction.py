"""Has the reader look for each sub-query's answer in its most promising passages."""

import re
from dataclasses import dataclass

from ponder.models.reader import Reader, Span
from ponder.text import STOP_WORDS, stems, terms, with_heading, words
from ponder.v1 import plan_pb2
from ponder.v1.documents_pb2 import Passage
from ponder.v1.evidence_pb2 import AnswerSpan, Reading
from ponder.v1.search_pb2 import Usage
from ponder_evaluation.case import Case, Lead, is_polar
from ponder_evaluation.quantities import MONTH
from ponder_evaluation.structure.units import code_blocks, plain

_AT_A_TIME = 2
_MOST_READ = 4
# A passage this far behind the most promising one is not worth the reader's time.
_OUT_OF_REACH = 7.0
_CONVINCING_MARGIN = 3.0
_STATED_MARGIN = 14.0
_ASKS_TIME = re.compile(r"\b(?:what|which) (?:year|date)\b", re.I)
_ASKS_NAME = re.compile(
    r"^\W*(?:where|who)\b|\b(?:what|which)(?: is| was)?(?: the)? (?:place|city)", re.I
)
_TIME = re.compile(r"\d|day\b|year\b")
_ONLY_DATE = re.compile(rf"(?:{MONTH}|[\d\s,–-])*\d{{3,4}}", re.I)
_STATEMENTS = (plan_pb2.CRITERION_BOTH, plan_pb2.CRITERION_WHICH)


@dataclass(frozen=True)
class Extract:
    lead: Lead
    span: AnswerSpan
    stated: bool = False  # A table or an entry gives it, so it did not take the reader.

    @property
    def merit(self) -> float:
        return self.lead.promise + 0.6 * min(self.span.margin, 10)


def wants_phrase(case: Case, sub_query: plan_pb2.SubQuery) -> bool:
    return sub_query.intent == plan_pb2.INTENT_SINGLE_FACT and (
        case.plan.criterion not in _STATEMENTS and not is_polar(sub_query.text)
    )


async def read_leads(case: Case, reader: Reader, usage: Usage) -> list[Reading]:
    """Reads on, a few passages at a time, for each sub-query that has no convincing answer yet."""
    new: list[Reading] = []
    while wanted := list(dict.fromkeys(_next_to_read(case))):
        pairs = [(question, with_heading(case.passages[key])) for question, key in wanted]
        for (question, key), spans in zip(wanted, await reader.read(pairs, usage), strict=True):
            found = [located(case.passages[key], span) for span in spans]
            new.append(Reading(question=question, passage_id=key, spans=found))
            case.readings[question, key] = new[-1]
    return new


def extracts(case: Case, sub_query: plan_pb2.SubQuery) -> list[Extract]:
    """The answer that each passage read for it gives, the best first."""
    found = []
    for lead in case.leads[sub_query.id]:
        if value := case.stated(sub_query.text, lead.passage_id):
            value.margin = _STATED_MARGIN
            found.append(Extract(lead, value, stated=True))
        elif reading := case.readings.get((sub_query.text, lead.passage_id)):
            # The reader knows prose only, and is confidently wrong inside code.
            code = list(code_blocks(case.passages[lead.passage_id].text))
            in_prose = [s for s in reading.spans if not any(a < s.end <= b for a, b in code)]
            spans = [span for span in in_prose if could_answer(span.text, sub_query.text)]
            found += [Extract(lead, span) for span in spans[:1]]
    return sorted(found, key=lambda extract: (not extract.stated, -extract.merit))


def could_answer(answer: str, question: str) -> bool:
    """The reader will give a date for "where" if that is all the passage has."""
    if _ASKS_TIME.search(question):
        fits = bool(_TIME.search(answer))
    else:
        fits = not (_ASKS_NAME.search(question) and _ONLY_DATE.fullmatch(answer))
    return fits and is_news(answer, question)


def is_news(answer: str, question: str) -> bool:
    """An answer cannot just say the question's words again, unless it was offered as a choice."""
    said = set(words(answer)) - STOP_WORDS
    return bool(said) and (" or " in question or not set(stems(question)).issuperset(terms(answer)))


def located(passage: Passage, span: Span) -> AnswerSpan:
    """A span of the passage as the reader saw it, heading first, as a span of its own text."""
    shown = with_heading(passage)
    heading = len(shown) - len(passage.text)
    first = heading if span.start < heading < span.end else span.start
    raw = shown[first : span.end]
    text = raw.lstrip(" \n(\"“'*`_,.:;)").rstrip(" \n(\"”'*`_,;:")
    if text.endswith(".") and text.count(".") == 1 and not re.search(r"\b[A-Z]\w?\w?\.$", text):
        text = text[:-1]
    if text.count("(") != text.count(")"):
        text = re.sub(r"\s*\([^()]*$|\)[^()]*$", "", text)
    start = first + raw.index(text) - heading
    if start < 0:
        return AnswerSpan(text=text, margin=span.margin)
    return AnswerSpan(text=plain(text), start=start, end=start + len(text), margin=span.margin)


def _next_to_read(case: Case) -> list[tuple[str, str]]:
    wanted = []
    for key, leads in case.leads.items():
        sub_query = case.sub_queries[key]
        if not leads or not wants_phrase(case, sub_query):
            continue
        best = max(
            (
                e.lead.promise
                for e in extracts(case, sub_query)
                if e.span.margin > _CONVINCING_MARGIN
            ),
            default=leads[0].promise - _OUT_OF_REACH,
        )
        unread = [
            (sub_query.text, lead.passage_id)
            for lead in leads[:_MOST_READ]
            if lead.promise > best and (sub_query.text, lead.passage_id) not in case.readings
            if not lead.foreign
        ]
        wanted += unread[:_AT_A_TIME]
    return wanted
