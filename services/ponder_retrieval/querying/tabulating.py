"""Answers a question from tables, or says why they do not."""

import asyncio
import re
from dataclasses import dataclass, field
from datetime import date

from ponder.errors import InvalidInput
from ponder.providers.chat import Chat
from ponder.providers.failures import ProviderError
from ponder.v1.evidence_pb2 import Tabulation
from ponder.v1.gathering_pb2 import TabulateRequest, TabulateResponse
from ponder_retrieval.library.shelf import Shelf
from ponder_retrieval.querying import language_model
from ponder_retrieval.querying.cues import EXTREMES
from ponder_retrieval.querying.declining import columns_of, doubts_about, reason_against
from ponder_retrieval.querying.engine import Result, result_of
from ponder_retrieval.querying.fields import Source
from ponder_retrieval.querying.follow_up import stand_alone
from ponder_retrieval.querying.query import Query
from ponder_retrieval.querying.question import MAX_WORDS, Question, question_of
from ponder_retrieval.querying.ranker import Ranker
from ponder_retrieval.querying.readings import Reading, answer_of, best_reading
from ponder_retrieval.querying.sources import Tables, tables_near
from ponder_retrieval.querying.wording import operation_of
from ponder_retrieval.querying.working import Showing

# The chances from which a reading is given, and is in bold.
GIVEN, SURE = 0.6, 0.85
_LEAST_FIT, _UNEXPLAINED = 0.8, 0.6
_DESCRIPTION = re.compile(r"\b(?:the|our) ")


async def tabulate(shelf: Shelf, chat: Chat | None, request: TabulateRequest) -> TabulateResponse:
    response = TabulateResponse()
    searched = " ".join([*request.earlier_questions[-1:], request.question])
    if len(request.question.split()) <= MAX_WORDS and (
        tables := await tables_near(shelf, request.filter, searched, response.usage)
    ):
        asking = _Asking(tables, chat, response)
        await asking.answer(request.question, list(request.earlier_questions))
    return response


@dataclass
class _Asking:
    tables: Tables
    chat: Chat | None
    response: TabulateResponse
    today: date = field(default_factory=date.today)

    async def answer(self, typed: str, earlier: list[str]) -> None:
        text, reading = await self._in_conversation([*earlier, typed])
        if reading is None:
            return
        if text != typed:
            self._say(f"This follows “{earlier[-1]}”, so I read it as “{text}”.")
        question = reading.candidate.links.question
        shown = await self._by_model(text, reading) or await self._by_ranking(reading)
        asks_for_more = reading.features.get("unexplained head", 0) > _UNEXPLAINED
        if (shown.missing or asks_for_more) and (part := await self._of_a_part(question)):
            shown = part
        data = self.tables.data_document_ids()
        shown.data_document_ids.extend(sorted(data))
        shown.finds_prose = any(hit.document_id not in data for hit in self.tables.hits)
        shown.MergeFrom(Tabulation(standalone_question=text if text != typed else None))
        self.response.tabulation.CopyFrom(shown)

    async def _in_conversation(self, texts: list[str]) -> tuple[str, Reading | None]:
        text, reading = "", None
        for typed in texts:
            text = typed
            if reading and reading.chance >= GIVEN / 2:
                view = reading.candidate.query.view
                [links] = await self.tables.links(question_of(text, self.today), [view])
                alone = await asyncio.to_thread(stand_alone, links, reading)
                text = alone or typed
            reading = await self._read(text)
        return text, reading

    async def _read(self, text: str) -> Reading | None:
        links = await self.tables.links(question_of(text, self.today))
        return await asyncio.to_thread(best_reading, links, Ranker.load())

    async def _by_ranking(self, reading: Reading) -> Tabulation:
        query = reading.candidate.query
        if reading.chance < GIVEN:
            reason, others = reason_against(reading)
            shown = self._declined(query, [reason, columns_of(query.view)], *others)
        else:
            shown = await self._shown(query, reading.result)
            shown.sure = reading.chance >= SURE
        shown.confidence = reading.chance
        return shown

    async def _by_model(self, text: str, reading: Reading) -> Tabulation | None:
        """It is asked only where the ranker is unsure, and some table fits at all."""
        if self.chat is None or reading.chance >= SURE or reading.candidate.links.fit < _LEAST_FIT:
            return None
        own, tables, usage = reading.candidate.query, reading.tables, self.response.usage
        try:
            query = await language_model.query_by(self.chat, text, tables, usage)
        except ProviderError as error:
            error.note(language_model.PART, usage)
            return None
        except InvalidInput as lacking:
            missing, seen = [str(lacking), columns_of(own.view)], (t.view.source for t in tables)
            return self._declined(own, missing, *seen)
        if not (query and (result := await asyncio.to_thread(result_of, query))):
            return None
        shown = await self._shown(query, result)
        shown.sure = answer_of(result) == answer_of(reading.result)
        return shown

    async def _of_a_part(self, question: Question) -> Tabulation | None:
        """As `the region with the highest sales` is of `who manages` that."""
        for found in list(_DESCRIPTION.finditer(question.text))[:2]:
            own = question.mask_of(found.end(), len(question.text))
            if not (question.cued(*EXTREMES) & own and question.content & ~own):
                continue
            reading = await self._read(f"which {question.text[found.end() :]}")
            if reading and reading.chance >= GIVEN and _names_one_thing(reading):
                shown = await self._by_ranking(reading)
                shown.part = question.text[found.start() :].strip(" ?")
                shown.rest = f"{question.text[: found.start()]}{shown.short_answer}?"
                return shown
        return None

    async def _shown(self, query: Query, result: Result) -> Tabulation:
        if doubts := doubts_about(query):
            return self._declined(query, doubts)
        shown = await asyncio.to_thread(Showing(query, self.tables.found).show, result)
        shown.computes = _computes(query)
        self._say(f"Over {query.view.source.name}, I read it as {operation_of(query)}.")
        return shown

    def _declined(self, query: Query, missing: list[str], *others: Source) -> Tabulation:
        showing = Showing(query, self.tables.found)
        showing.cite_tables([*query.sources, *others])
        showing.tabulation.MergeFrom(Tabulation(missing=missing, computes=_computes(query)))
        return showing.tabulation

    def _say(self, text: str) -> None:
        self.response.thinking.add(service="retrieval", text=text)


def _names_one_thing(reading: Reading) -> bool:
    """Of the kind that its question opens with, just after `which`."""
    query, links = reading.candidate.query, reading.candidate.links
    named = query.group or query.value
    if not named or named.is_numeric or query.limit != 1 or reading.result.answers[1:]:
        return False
    opening = max(links.mentions[named].strength(0b110), links.about[1], links.titled >> 1 & 1)
    return opening > 0.5 and not doubts_about(query)


def _computes(query: Query) -> bool:
    return bool(query.operation != "show" or query.order or query.sides)
