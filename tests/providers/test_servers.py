"""What Gemini, vLLM, Ollama and llama.cpp do that OpenAI does not, at their wire formats."""

import asyncio
import json
from contextlib import AsyncExitStack, aclosing
from itertools import product
from types import SimpleNamespace

import pytest

from ponder.models import Models
from ponder.providers import remote
from ponder.providers.chat import Form, Prompt
from ponder.providers.failures import ProviderError
from ponder.providers.thoughts import ThoughtFilter
from ponder.settings import Settings
from ponder.v1.search_pb2 import Usage
from tests.support.providers import Says

PROMPT = Prompt("Name a colour.", (), "sky")
CONTEXT = "This model's maximum context length is 4096 tokens"
VLLM_REFUSALS = [
    f"{CONTEXT}. However, you requested 4196 tokens (100 in the messages, 4096 in the completion).",
    f"'max_tokens' or 'max_completion_tokens' is too large: 4096. {CONTEXT} and your request has "
    "100 input tokens (4096 > 4096 - 100).",
    f"{CONTEXT}. However, you requested 4096 output tokens and your prompt contains at least 1 "
    "input tokens, for a total of at least 4097 tokens.",
]


class Colour(Form):
    colour: str


@pytest.fixture
async def chat_of(provider):
    async def chat_of(api="openai", **more):
        models = Models(Settings(ponder_llm=f"{api}:m", **provider.settings(), **more))
        return await (await exits.enter_async_context(aclosing(models))).chat()

    async with AsyncExitStack() as exits:
        yield chat_of


@pytest.fixture
def waits(monkeypatch):
    """Those between tries, which are noted and not waited out."""

    async def sleep(seconds):
        waits.append(seconds)

    waits = []
    monkeypatch.setattr(remote, "asyncio", SimpleNamespace(**vars(asyncio) | {"sleep": sleep}))
    return waits


def slow_down(delay):
    info = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay}
    return Says(error=(429, {"status": "RESOURCE_EXHAUSTED", "details": [info]}), retry_after=None)


async def test_gemini_is_given_the_wait_that_its_body_asks_for(chat_of, provider, waits):
    replies = iter([slow_down("59s"), slow_down("37.5s"), Says("Blue"), slow_down("78413s")])
    provider.script, chat = lambda call: next(replies), await chat_of("gemini")
    assert await chat.stream(PROMPT, len, Usage(), share=1) == "Blue"
    with pytest.raises(ProviderError, match="asks for a wait of 78414 s"):
        await chat.stream(PROMPT, len, Usage(), share=1)
    assert waits == [60, 38.5]


@pytest.mark.parametrize(
    ("api", "sent"), [("openai", "'reasoning_effort': 'none'"), ("gemini", "udget': 0}")]
)
async def test_thinking_can_be_switched_off(chat_of, provider, api, sent):
    provider.script = lambda call: Says("Blue")
    await (await chat_of(api, ponder_llm_effort="none")).stream(PROMPT, len, Usage(), share=1)
    assert sent in str(provider.calls[0].body)


@pytest.mark.parametrize("message", VLLM_REFUSALS)
async def test_vllm_gets_no_max_tokens_that_its_context_cannot_hold(chat_of, provider, message):
    refusal, chat = Says(error=(400, {"message": message})), await chat_of()
    provider.script = lambda call: refusal if "max_tokens" in call.body else Says({"colour": "red"})
    assert (await chat.ask(PROMPT, Colour, Usage(), share=1)).colour == "red"
    assert "red" in await chat.stream(PROMPT, len, Usage(), share=1)

    provider.script = lambda call: refusal
    with pytest.raises(ProviderError, match=f"PONDER_LLM_CONTEXT_TOKENS.*{CONTEXT}"):
        await chat.ask(PROMPT, Colour, Usage(), share=1)


@pytest.mark.parametrize(
    ("words", "read", "is_cut"),
    [
        (5000, 4096, True),
        (4300, 4095, True),
        (4300, 2050, True),
        (2100, 2050, False),
        (5000, 4700, False),
    ],
)
async def test_a_prompt_that_ollama_cut_is_noticed(chat_of, provider, words, read, is_cut):
    provider.script = lambda call: Says({"colour": "red"}, counts=(read, 5))
    chat, prompt = await chat_of(), Prompt("Name a colour.", (), "sky " * words)
    for call in (chat.ask(prompt, Colour, Usage(), 1), chat.stream(prompt, len, Usage(), 1)):
        [outcome] = await asyncio.gather(call, return_exceptions=True)
        assert (f"it read only {read} tokens" if is_cut else "red") in str(outcome)


async def test_a_reply_that_filled_the_context_names_the_context(chat_of, provider):
    provider.script = lambda call: Says("Bl", finish="length", counts=(3900, 196))
    with pytest.raises(ProviderError, match="PONDER_LLM_CONTEXT_TOKENS"):
        await (await chat_of()).stream(PROMPT, len, Usage(), share=1)


@pytest.mark.parametrize(
    ("written", "answer"),
    [
        ("\n<think>Hm [9].</think>\n\nBlue <b>", "Blue <b>"),
        ("Hm, a < b.\n</think>\nBlue", "Blue"),
        ("<think>Hm, and no end", ""),
        ("It ends with `</think>` <", "It ends with `</think>` <"),
        ("Use <think>this</think> form.", "Use <think>this</think> form."),
    ],
)
def test_thoughts_are_left_out_wherever_the_stream_is_cut(written, answer):
    for size, expected in product(range(1, 30), (False, True)):
        shown = []
        text = ThoughtFilter(shown.append, shown.clear, expected=expected)
        for at in range(0, len(written), size):
            text.feed(written[at : at + size])
        text.close()
        assert "".join(shown) == text.answer == answer


@pytest.mark.parametrize("thoughts", ["<think>{Hm}</think>\n", "Hm</think>", ""])
async def test_a_form_may_follow_thoughts(chat_of, provider, thoughts):
    provider.script = lambda call: Says(thoughts + '{"colour": "</think>"}')
    assert (await (await chat_of()).ask(PROMPT, Colour, Usage(), share=1)).colour == "</think>"


@pytest.mark.parametrize("in_the_stream", [False, True])
@pytest.mark.parametrize(
    ("status", "message"),
    [
        (400, "request (479 tokens) exceeds the available context size (256 tokens)"),
        (500, "Context size has been exceeded"),  # by several calls together
    ],
)
async def test_llama_cpp_says_that_its_context_is_full(
    chat_of, provider, status, message, in_the_stream
):
    error = {"code": status, "message": message}
    event = f"data: {json.dumps({'error': error})}\n\n"
    provider.script = lambda call: Says(raw=event) if in_the_stream else Says(error=(status, error))
    with pytest.raises(ProviderError, match="too small a context") as raised:
        await (await chat_of()).stream(PROMPT, len, Usage(), share=1)
    assert str(raised.value).endswith(f"that it has ({message}).")
