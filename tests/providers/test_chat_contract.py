"""What every language model does: a provider's through its SDK, and a real one in this process."""

import asyncio
from contextlib import aclosing

import pytest
import pytest_asyncio
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from ponder.calls import Call, acting_as, within
from ponder.models import Models
from ponder.providers.chat import Form, Prompt
from ponder.providers.failures import ProviderError
from ponder.settings import Settings
from ponder.v1.search_pb2 import Usage
from tests.support.chat_models import SMALLEST
from tests.support.providers import Says

pytestmark = pytest.mark.asyncio(loop_scope="module")

FRANCE = Prompt("Be brief.", (), "What is the capital of France?")
ENDLESS = Prompt("Write at length.", (), "Tell a long story.")
TOO_LONG = Prompt("Be brief.", (), "word " * 600)


class Capital(Form):
    capital: str


def as_a_model_would(call):
    if call.schema:
        return Says({"capital": "Paris"})
    return {
        FRANCE.request: Says("The capital of France is Paris."),
        ENDLESS.request: Says("Once upon a time", then="stall"),
        TOO_LONG.request: Says(error="overflow"),
    }[call.request]


@pytest.fixture(autouse=True)
def _scripted(provider):
    provider.script = as_a_model_would


@pytest_asyncio.fixture(
    scope="module", loop_scope="module", params=["openai:m", "gemini:m", f"local:{SMALLEST}"]
)
async def chat(request, shared_provider):
    chosen = {"ponder_llm": request.param, "ponder_llm_context_tokens": 512}
    async with aclosing(Models(Settings(**chosen, **shared_provider.settings()))) as models:
        chat = await models.chat()
        assert await models.chat() is chat
        yield chat


async def test_text_streams_and_is_counted_and_traced_without_its_words(chat, monkeypatch):
    spans, tracing = InMemorySpanExporter(), TracerProvider()
    tracing.add_span_processor(SimpleSpanProcessor(spans))
    monkeypatch.setattr("ponder.telemetry.spans.tracer", tracing.get_tracer("test"))
    pieces, usage = [], Usage()
    text = await chat.stream(FRANCE, pieces.append, usage, share=1)
    assert text == "".join(pieces) == "The capital of France is Paris."
    assert len(pieces) > 5
    assert (usage.llm_calls, usage.llm_tokens) == (1, usage.input_tokens + usage.output_tokens)
    [span] = spans.get_finished_spans()
    operation = "generate_content" if chat.remote.provider == "gemini" else "chat"
    assert span.name == f"{operation} {chat.remote.model}"
    assert span.attributes["gen_ai.usage.input_tokens"] == usage.input_tokens > 10
    assert span.attributes["gen_ai.usage.output_tokens"] == usage.output_tokens > 5
    assert "France" not in str(dict(span.attributes))


async def test_a_form_is_filled_in(chat):
    examples = [("Italy", '{"capital":"Rome"}'), ("Spain", '{"capital":"Madrid"}')]
    prompt = Prompt("Name the capital.", examples, "France")
    assert await chat.ask(prompt, Capital, Usage(), share=1) == Capital(capital="Paris")


async def test_a_prompt_past_the_context_is_foreseen_and_refused(chat):
    assert chat.room(TOO_LONG) < 0 < chat.room(FRANCE) < chat.context_tokens == 512
    with pytest.raises(ProviderError, match="PONDER_LLM_CONTEXT_TOKENS") as raised:
        await chat.stream(TOO_LONG, pytest.fail, Usage(), share=1)
    assert raised.value.reason == "context_overflow"


async def test_a_reply_ends_at_the_deadline(chat):
    with acting_as(Call("acme")), within(0.05), pytest.raises(ProviderError) as raised:
        await chat.stream(ENDLESS, len, Usage(), share=1)
    assert raised.value.reason == "timeout"


async def test_a_long_reply_holds_up_no_other_and_stops_when_it_is_cancelled(chat):
    pieces, begun, usage = [], asyncio.Event(), Usage()
    long = asyncio.create_task(
        chat.stream(ENDLESS, lambda text: (pieces.append(text), begun.set()), usage, share=1)
    )
    await begun.wait()
    assert "Paris" in await chat.stream(FRANCE, len, Usage(), share=1)
    assert long.cancel()
    await asyncio.wait([long])
    heard = len(pieces)
    assert "Paris" in await chat.stream(FRANCE, len, Usage(), share=1)
    assert (len(pieces), usage.llm_calls) == (heard, 1)
