"""The loop: plan, search, judge, reflect, stop, answer, verify."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import TypeAlias

from ponder.calls import within
from ponder.errors import DeadlineExceeded
from ponder.runtime import Runtime
from ponder.v1 import search_pb2 as pb
from ponder.v1.events_pb2 import Event
from ponder.v1.retrieval_pb2 import RetrievalServiceSearchRequest
from ponder.v1.runs_pb2 import Run
from ponder_orchestration.reasoning.agenda import Agenda
from ponder_orchestration.reasoning.answering import Answering
from ponder_orchestration.reasoning.background import Background
from ponder_orchestration.reasoning.inquiry import Inquiry
from ponder_orchestration.reasoning.record import RoundLog, record_search

Stop: TypeAlias = pb.StopReason.ValueType


async def pursue(
    question: pb.Question,
    run: Run,
    *,
    background: Background,
    runtime: Runtime,
    emit: Callable[[Event], None],
    cancelled: asyncio.Event,
    write_answer: bool,
) -> None:
    """Fills in `run` as it goes. A run that is cut short still answers from what it has."""
    chat = await runtime.models.chat()
    inquiry = Inquiry(question, background, run, runtime.peers, runtime.settings, emit)
    agentic = question.mode == pb.SEARCH_MODE_AGENTIC
    search = _search_in_rounds(inquiry) if agentic else _search_once(inquiry)
    stop = await _until_stopped(search, runtime.settings.agentic_timeout_ms / 1000, cancelled)
    if agentic:
        record_search(inquiry, stop)
    timings = run.search.timings
    timings.search_ms = inquiry.elapsed_ms
    if write_answer:
        with within(runtime.settings.answer_timeout_ms / 1000):
            await Answering(inquiry, chat, cancelled).answer(stop)
        timings.answer_ms = inquiry.elapsed_ms - timings.search_ms
    timings.total_ms = inquiry.elapsed_ms


async def _search_in_rounds(inquiry: Inquiry) -> Stop:
    agenda, log = Agenda(inquiry), RoundLog(inquiry)
    await _plan(inquiry, agenda)
    if inquiry.dossier.plan.look_up:
        return await _look_up(inquiry, agenda, log)
    probes = await agenda.ready()

    while True:
        probes += inquiry.remembered(probes)
        await inquiry.gather(probes)
        first = [sub_query.id for sub_query in inquiry.sub_queries] if inquiry.round == 1 else []
        await inquiry.judge(first or {probe.sub_query_id for probe in probes})
        progressed = log.close_round(agenda.max_rounds)

        hops = agenda.hops()
        if agenda.is_sufficient() and not hops:
            return pb.STOP_REASON_SUFFICIENT
        if inquiry.round == agenda.max_rounds:
            sufficient = agenda.is_sufficient()
            return pb.STOP_REASON_SUFFICIENT if sufficient else pb.STOP_REASON_MAX_ITERATIONS

        inquiry.round += 1
        probes = await agenda.ready()
        if progressed:
            probes += hops + await agenda.refinements()
        if not probes:
            inquiry.round -= 1
            return pb.STOP_REASON_NO_PROGRESS


async def _plan(inquiry: Inquiry, agenda: Agenda) -> None:
    """The whole question is searched too: while it is being planned, unless that may change it."""
    early = not inquiry.background.may_change_question
    head_start = asyncio.create_task(inquiry.gather([agenda.as_typed()] if early else []))
    try:
        await inquiry.decompose()
        inquiry.round = 1
        await head_start
    finally:
        head_start.cancel()
    if not inquiry.dossier.plan.look_up:
        await inquiry.gather([] if early else [agenda.as_typed()])
        agenda.claim_head_start()


async def _look_up(inquiry: Inquiry, agenda: Agenda, log: RoundLog) -> Stop:
    """What is at a reference is all that was asked for, so no other search could help."""
    probe = agenda.as_typed()
    probe.sub_query_id = inquiry.sub_queries[0].id
    await inquiry.gather([probe])
    await inquiry.judge([probe.sub_query_id])
    log.close_round(max_rounds=1)
    return pb.STOP_REASON_SUFFICIENT if inquiry.dossier.passages else pb.STOP_REASON_NO_PROGRESS


async def _search_once(inquiry: Inquiry) -> Stop:
    """A single pass in the caller's mode. The judge only reads it, for the answer's sake."""
    if inquiry.background.may_change_question:
        await inquiry.understand(planning=False)
    request = RetrievalServiceSearchRequest(question=inquiry.question)
    with inquiry.timed("search"):
        reply = await inquiry.peers.retrieval.Search(request)
    reply.result.ClearField("query")  # The run keeps the question as it was typed.
    inquiry.run.search.MergeFrom(reply.result)
    inquiry.count(reply.usage)
    inquiry.round = 1
    plan = inquiry.plain_plan("A single pass was asked for.")
    if reply.look_up:
        plan.look_up = True
    inquiry.adopt(plan)
    reply.search.probe.sub_query_id = inquiry.sub_queries[0].id
    inquiry.dossier.searches.append(reply.search)
    inquiry.take(reply.result.results)
    inquiry.dossier.term_rarity.update(reply.term_rarity)
    return pb.STOP_REASON_NO_PROGRESS


async def _until_stopped(
    search: Coroutine[None, None, Stop], seconds: float, cancelled: asyncio.Event
) -> Stop:
    with within(seconds):
        searching = asyncio.create_task(search)
    waiting = asyncio.create_task(cancelled.wait())
    try:
        await asyncio.wait([searching, waiting], timeout=seconds, return_when="FIRST_COMPLETED")
        if searching.done():
            return searching.result()
    except (DeadlineExceeded, TimeoutError):
        return pb.STOP_REASON_DEADLINE
    finally:
        searching.cancel()
        waiting.cancel()
        await asyncio.wait([searching, waiting])
    return pb.STOP_REASON_CANCELLED if cancelled.is_set() else pb.STOP_REASON_DEADLINE
