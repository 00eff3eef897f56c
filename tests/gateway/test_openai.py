import json

import openai
import pytest
from jsonschema import Draft202012Validator
from markdown_it import MarkdownIt

from tests.support import films
from tests.support.plugs import messages, openai_client
from tests.support.town import DOCUMENTS, QUESTION

DESIGNER = "Who designed the Larkspur Bridge?"
DIRECTOR = "Who directed the film Quillon Harbour?"
MARKUP = "The Tern Gate was built by Nils Oder, see <img src=x> ![a](http://a.example) and [7]."
PICTURE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}


@pytest.fixture(scope="module")
def library(new_organisation):
    organisation = new_organisation()
    organisation.ingest(DOCUMENTS)
    organisation.ingest([*films.DOCUMENTS, {"id": "gate", "text": MARKUP}], "films")
    return organisation


@pytest.fixture
async def client(library):
    async with openai_client(library.server.url, library.key("reader")) as client:
        yield client


async def answer(client, *texts, model="ponder", **fields):
    fields.setdefault("messages", messages(*texts))
    return (await client.chat.completions.create(model=model, **fields)).choices[0].message


async def test_a_reply_has_its_thinking_and_its_citations_twice(client, library):
    reply = await client.chat.completions.create(
        model="ponder", messages=messages(QUESTION), temperature=2, max_tokens=1, tools=[]
    )
    [choice], usage = reply.choices, reply.usage
    message, record = choice.message, choice.message.ponder
    assert (reply.model, message.role, choice.finish_reason) == ("ponder", "assistant", "stop")
    assert usage.total_tokens == usage.prompt_tokens + usage.completion_tokens > 0
    assert "Where was Ilse Varga born?" in message.reasoning_content
    assert message.content.startswith("**Tromsø** [1][2]")
    assert (record["verdict"], len(record["citations"])) == ("answered", 2)
    for cited in record["citations"]:
        assert f"[{cited['number']}] {cited['title']}" in message.content
        assert f"> {cited['quote']}" in message.content
    with library.http("reader") as http:
        run = http.get(f"/api/runs/{record['runId']}").json()
    assert (run["user"], run["answer"]["citations"]) == ("reader", record["citations"])


async def test_a_stream_thinks_first_and_adds_up_to_the_same_reply(client):
    asked = {"model": "ponder", "messages": messages(DESIGNER)}
    counted = {"stream_options": {"include_usage": True}}
    stream = await client.chat.completions.create(**asked, **counted, stream=True)
    *chunks, last = [chunk async for chunk in stream]
    deltas = [chunk.choices[0].delta.to_dict() for chunk in chunks]
    kinds = [key for delta in deltas for key, value in delta.items() if value]

    assert list(dict.fromkeys(kinds)) == ["role", "reasoning_content", "content", "ponder"]
    assert kinds == sorted(kinds, key=kinds.index)
    assert [c.choices[0].finish_reason for c in chunks] == [None] * (len(chunks) - 1) + ["stop"]
    assert not last.choices and last.usage.total_tokens
    async with client.chat.completions.stream(**asked) as helper:
        gathered = (await helper.get_final_completion()).choices[0].message
    whole = await answer(client, DESIGNER)
    assert "".join(d.get("content", "") for d in deltas) == gathered.content == whole.content
    assert gathered.ponder["citations"] == whole.ponder["citations"]


def test_the_wire_fits_its_description(http):
    api = http.get("/openapi.json").json()
    operation = api["paths"]["/v1/chat/completions"]["post"]
    body = {"model": "ponder", "messages": messages(DESIGNER), "stream": True, "seed": 1}
    *events, done, _ = http.post("/v1/chat/completions", json=body).text.split("\n\n")

    def check(part, media_type, value):
        schema = part["content"][media_type]["schema"]
        Draft202012Validator({**schema, "components": api["components"]}).validate(value)

    assert done == "data: [DONE]"
    check(operation["requestBody"], "application/json", body)
    for event in (event for event in events if not event.startswith(":")):
        check(operation["responses"]["200"], "text/event-stream", json.loads(event[5:]))
    check(operation["responses"]["default"], "application/json", http.get("/v1/models/x").json())


async def test_a_model_or_a_filter_picks_the_documents(client):
    listed = [model.id async for model in client.models.list()]
    assert listed == ["ponder", "ponder:default", "ponder:films"]
    assert (await client.models.retrieve("ponder:films")).id == "ponder:films"
    elsewhere = await answer(client, DESIGNER, model="ponder:films")
    assert elsewhere.ponder["verdict"] == "insufficient"
    assert elsewhere.content.count("Not found:") == elsewhere.content.count("“larkspur”") == 1
    only = {"ponder": {"documentIds": ["varga"], "mode": "keyword"}}
    filtered = await answer(client, "Who was Ilse Varga?", extra_body=only)
    assert {cited["documentId"] for cited in filtered.ponder["citations"]} == {"varga"}


async def test_a_documents_markup_stays_text(client):
    message = await answer(client, "Who built the Tern Gate?")
    shown = MarkdownIt().render(message.content + message.reasoning_content)
    assert "&lt;img src=x&gt; ![a](http://a.example) and [7]." in shown
    assert "<img" not in shown and "<a " not in shown
    assert "\\]" not in message.content  # which would close a formula


async def test_a_follow_up_reads_the_messages_as_they_now_stand(client, library):
    first = await answer(client, DIRECTOR)
    kept = f"<think>Omar Reyes?</think>\n{first.content}"
    second = await answer(client, DIRECTOR, kept, "And who was his mother?")
    assert second.ponder["standaloneQuery"] == "Who was Tobias Verrin's mother?"
    assert second.ponder["shortAnswer"] == "Ilse Maddock"
    with library.http("reader") as http:
        turns = http.get(f"/api/conversations/{first.ponder['conversationId']}").json()["turns"]
    assert [turn["runId"] for turn in turns] == [first.ponder["runId"], second.ponder["runId"]]

    edited = await answer(client, DIRECTOR, first.content, "Who is she?")
    assert "Maddock" not in edited.ponder.get("standaloneQuery", "")
    assert "standaloneQuery" not in (await answer(client, "And who was his mother?")).ponder
    by_id = {
        "ponder": {"conversationId": (await answer(client, DESIGNER)).ponder["conversationId"]}
    }
    stored = await answer(client, "Where was she born?", extra_body=by_id)
    assert stored.ponder["shortAnswer"] == "Tromsø"


async def test_a_long_history_from_another_model_is_understood(client):
    history = [
        {"role": "system", "content": "Be brief."},
        *messages(*["What is sourdough?", "Bread. " * 1000] * 60),
        {"role": "user", "content": [{"type": "text", "text": DESIGNER}, PICTURE]},
        {"role": "assistant", "content": None, "tool_calls": []},
        {"role": "tool", "content": "Omar Reyes", "tool_call_id": "1"},
        {"role": "assistant", "content": "The Larkspur Bridge was designed by Ilse Varga."},
        *messages("Where was she born?", "I do not know."),
        {"role": "developer", "content": "Be kind."},
        {"role": "user", "content": [{"type": "text", "text": "When?"}]},
    ]
    message = await answer(client, messages=history)
    assert message.ponder["standaloneQuery"] == "When was Ilse Varga born?"


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        (
            '### Task:\nGive a title.\nJSON format: { "title": "here" }\n'
            f"<chat_history>\nUSER: {DESIGNER}\nASSISTANT: Ilse Varga\n</chat_history>",
            json.dumps({"title": DESIGNER}),
        ),
        (
            '### Task:\nSuggest some.\n{ "follow_ups": ["?"] }\n<chat_history>\n</chat_history>',
            '{"follow_ups": []}',
        ),
        (
            f"Provide a 5-word-or-less title for the conversation.\n\nUser: {QUESTION}\nAI: Oslo",
            "Where was the designer of the Larkspur Bridge…",
        ),
        ("Please reply with a title for the chat.\n\n**Ilse Varga** [1]\n\nMore.", "Ilse Varga"),
    ],
)
async def test_a_front_ends_chore_starts_no_run(organisation, empty, prompt, expected):
    async with openai_client(organisation.server.url, organisation.key()) as client:
        assert (await answer(client, prompt)).content == expected
    assert not empty.get("/api/runs").json()["runs"]


@pytest.mark.parametrize(
    ("fields", "param"),
    [
        ({"n": 2}, "n"),
        ({"response_format": {"type": "json_object"}}, "response_format"),
        ({"messages": []}, "messages"),
        ({"messages": messages(" ")}, "messages[0].content"),
        ({"messages": messages("why " * 600)}, "messages[0].content"),
        (
            {"messages": messages([{"type": "text", "text": "Who?"}, PICTURE])},
            "messages[0].content",
        ),
        ({"messages": [{"role": 1}]}, "messages[0].role"),
        ({"extra_body": {"ponder": {"mood": "keyword"}}}, "ponder.mood"),
        ({"extra_body": {"ponder": {"query": "Who?"}}}, "ponder.query"),
        ({"extra_body": {"ponder": {"limit": 0}}, "stream": True}, "limit"),
    ],
)
async def test_what_cannot_be_honoured_is_refused_by_name(client, fields, param):
    with pytest.raises(openai.BadRequestError) as refusal:
        await answer(client, DESIGNER, **fields)
    assert refusal.value.param == param and param in refusal.value.body["message"]


async def test_other_errors_raise_the_sdks_own_classes(client, organisation):
    stranger = client.with_options(api_key=organisation.key())
    with pytest.raises(openai.NotFoundError) as unknown:
        await answer(stranger, DESIGNER, model="ponder:films")
    assert (unknown.value.code, unknown.value.param) == ("model_not_found", "model")
    with pytest.raises(openai.ConflictError, match="library is empty") as empty:
        await answer(stranger, DESIGNER)
    assert empty.value.response.headers["x-should-retry"] == "false"
    with pytest.raises(openai.AuthenticationError, match="does not know that API key"):
        await client.with_options(api_key="wrong").models.list()
    with pytest.raises(openai.NotFoundError, match="no such route"):
        await client.embeddings.create(model="ponder", input="a")
    with pytest.raises(openai.APIStatusError, match="over 4 MiB") as large:
        await answer(client, "a" * 2**22)
    assert large.value.status_code == 413
