"""The page, with the real `llama-server` that LLAMA_CPP_URL names. Without one, it is skipped.

Any instruction-tuned model will do, down to SmolLM2-135M, with a context of 2,048 tokens or more.
Nothing here depends on its being right. Run it on a CPU, so that an answer can be caught half-way.
"""

import asyncio
import os
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing

import httpx2
import pytest
from playwright.sync_api import expect

from ponder.models import Models
from ponder.providers.chat import Prompt
from ponder.providers.failures import ProviderError
from ponder.settings import Settings
from ponder.v1.search_pb2 import Usage
from tests.support.browser import button, ended, send
from tests.support.http import LOOPBACK
from tests.support.organisations import Organisation, shared_server
from tests.support.relay import Relay
from tests.support.scripted_model import DOCUMENTS

URL = os.environ.get("LLAMA_CPP_URL")
QUESTION = "When did the Larkspur Bridge open?"
_PATIENCE_MS = 600_000

pytestmark = pytest.mark.skipif(not URL, reason="LLAMA_CPP_URL is not set.")


@pytest.fixture(scope="module")
def relay():
    with Relay(URL) as relay:
        yield relay


@pytest.fixture(scope="module")
def library(relay, tmp_path_factory):
    with shared_server(
        tmp_path_factory.mktemp("llama"),
        PONDER_LLM="openai:any",
        PONDER_OPENAI_BASE_URL=f"{relay.url}/v1",
        PONDER_LLM_TEMPERATURE=0,
        PONDER_LLM_MAX_OUTPUT_TOKENS=120,
        AGENTIC_TIMEOUT_MS=_PATIENCE_MS // 2,
        ANSWER_TIMEOUT_MS=_PATIENCE_MS // 2,
    ) as server:
        organisation = Organisation(server, "org0")
        organisation.ingest(DOCUMENTS)
        yield organisation


def being_written(page, question):
    turn = send(page, question)
    expect(turn.locator(".draft")).to_be_visible(timeout=_PATIENCE_MS)
    assert "**" not in turn.locator(".draft").inner_text()
    return turn


def test_an_answer_streams_cites_and_is_followed_up(enter, library, relay):
    page = enter(library)
    turn = ended(being_written(page, QUESTION))
    expect(turn.locator(".notice")).to_have_count(0)
    expect(turn.locator(".prose button.marker").first).to_be_visible()
    expect(turn).to_contain_text("The Larkspur Bridge opened in 1931")

    turn = ended(being_written(page, "Who designed it?"))
    expect(turn).to_contain_text(re.compile("Understood as.*Larkspur Bridge"))
    assert len(set(re.findall(rb'"json_schema":\s*\{"name":\s*"(\w+)"', relay.requests))) >= 2


def test_stop_keeps_what_was_written(enter, library):
    page = enter(library)
    turn = being_written(page, QUESTION)
    button(page, "Stop").click()
    expect(ended(turn).locator(".notice")).to_contain_text("Stopped")
    assert "**" not in turn.locator(".prose").inner_text()


def test_a_server_that_goes_mid_answer_leaves_quotes_and_the_cause(enter, library, relay):
    turn = being_written(enter(library), QUESTION)
    with relay.down():
        expect(ended(turn).locator(".notice")).to_contain_text("broke off its reply")
    expect(turn.locator(".prose")).to_contain_text("The Larkspur Bridge opened in 1931")


def test_a_prompt_past_its_context_is_refused_with_the_size():
    size = httpx2.get(f"{URL}/props", **LOOPBACK).json()["default_generation_settings"]["n_ctx"]
    settings = Settings(ponder_llm="openai:any", ponder_openai_base_url=f"{URL}/v1")

    async def overflow():
        async with aclosing(Models(settings)) as models:
            await (await models.chat()).stream(Prompt("Hi.", (), "word " * size), len, Usage(), 1)

    # In a thread, since Playwright has this one's event loop.
    with ThreadPoolExecutor(1) as aside, pytest.raises(ProviderError, match=f"{size} tokens"):
        aside.submit(asyncio.run, overflow()).result()
