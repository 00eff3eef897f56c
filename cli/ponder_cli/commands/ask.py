"""`ponder ask`."""

import asyncio
import signal
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from ponder.client import Client
from ponder.codec import to_json
from ponder.conventions.questions import DEFAULT_COLLECTION
from ponder.conventions.runs import raise_if_failed
from ponder.errors import PonderError
from ponder.settings import load_settings
from ponder.v1.answer_pb2 import VERDICT_INSUFFICIENT
from ponder.v1.runs_pb2 import Run, RunStatus
from ponder.v1.search_pb2 import Question
from ponder_cli.commands.history import last_turn
from ponder_cli.connection import open_client
from ponder_cli.terminal import err, print_json
from ponder_cli.terminal.answer_view import print_answer
from ponder_cli.terminal.thinking_view import ThinkingView

_RETRY_SECONDS = 0.2


async def ask(
    question: Question, as_json: bool, follows_up: bool, conversation_id: str | None
) -> int:
    settings = load_settings()
    view = ThinkingView(shown=err.is_terminal or not as_json)
    async with open_client(settings) as client:
        if follows_up or conversation_id:
            question.conversation_id, turn = await last_turn(client, conversation_id)
            if not question.filter.ListFields():
                question.filter.CopyFrom(turn.filter)
        with view:
            run = await follow(client, question, view)
        if as_json:
            print_json(to_json(run))
        elif run.HasField("answer"):
            print_answer(run)
            if run.answer.verdict == VERDICT_INSUFFICIENT:
                await _suggest_collections(client, question)
    raise_if_failed(run)
    if run.status == RunStatus.RUN_STATUS_CANCELLED:
        raise KeyboardInterrupt
    return 0


async def _suggest_collections(client: Client, question: Question) -> None:
    if question.filter.HasField("collections"):
        return
    names = [collection.name for collection in await client.list_collections()]
    if others := [name for name in names if name != DEFAULT_COLLECTION]:
        also = ", ".join(others)
        err.print(f"Only {DEFAULT_COLLECTION} was searched. Add -c '*' to search {also} too.")


async def follow(client: Client, question: Question, view: ThinkingView) -> Run:
    run_id = (await client.start_run(question)).run_id
    async with _ctrl_c_cancels(client, run_id, view):
        async for event in client.watch_run(run_id):
            view.show(event)
    return await client.get_run(run_id)


@asynccontextmanager
async def _ctrl_c_cancels(client: Client, run_id: str, view: ThinkingView) -> AsyncIterator[None]:
    """The first Ctrl-C cancels the run, which still answers. A second one leaves at once."""
    loop, pressed = asyncio.get_running_loop(), asyncio.Event()

    def on_interrupt(*_: object) -> None:
        signal.signal(signal.SIGINT, before)
        loop.call_soon_threadsafe(pressed.set)

    async def cancel_when_pressed() -> None:
        await pressed.wait()
        view.show_stopping()
        while True:  # A server that restarts would take the run up again.
            try:
                await client.cancel_run(run_id)
                return
            except PonderError as error:  # The event stream reports one that stays away.
                if not error.retryable:
                    return
            await asyncio.sleep(_RETRY_SECONDS)

    before = signal.signal(signal.SIGINT, on_interrupt)
    waiting = asyncio.create_task(cancel_when_pressed())
    try:
        yield
    finally:
        waiting.cancel()
        signal.signal(signal.SIGINT, before)
