import json

import pytest
from mcp import MCPError

from tests.support.plugs import complaint, mcp_over_http, mcp_over_stdio, mcp_refusal, use
from tests.support.town import DOCUMENTS, QUESTION

# One passage, so that it costs nothing to index.
LONG = f"𝄞 The first line.{' ' * 40_000}The last line."


@pytest.fixture(scope="module")
def library(new_organisation):
    organisation = new_organisation()
    organisation.ingest(DOCUMENTS, "town")
    organisation.ingest([{"id": "/a/long one.txt", "text": LONG}])
    return organisation


def connected(organisation, **options):
    return mcp_over_http(organisation.server.url, organisation.key("reader"), **options)


@pytest.mark.parametrize("transport", ["http", "http with a handshake", "stdio"])
async def test_every_tool_works_over_each_transport(library, tmp_path, transport):
    thoughts = []

    async def note(progress, total, message):
        thoughts.append((progress, message))

    if transport == "stdio":
        connection = mcp_over_stdio(tmp_path, **library.command_settings("reader"))
    else:  # under the name of a Kubernetes Service
        mode = "auto" if transport == "http" else "legacy"
        connection = connected(library, mode=mode, Host="ponder-gateway:8080")
    async with connection as client:
        tools = (await client.list_tools()).tools
        listing = await use(client, "list_collections")
        found = await client.call_tool("search", {"query": "rye bread", "limit": 1})
        answer = await use(client, "ask", note, query=QUESTION)
        cited = answer["citations"][-1]
        place = {name: cited[name] for name in ("documentId", "collection", "start", "end")}
        read = await use(client, "read_document", **place)
        assert "Did you mean query?" in await complaint(client, "search", qury="bread")

    assert [tool.name for tool in tools] == ["search", "ask", "read_document", "list_collections"]
    for tool in tools:
        assert tool.description and tool.output_schema and tool.annotations.read_only_hint
        assert "$ref" not in tool.model_dump_json()
    assert [each["name"] for each in listing["collections"]] == ["default", "town"]
    assert [passage["documentId"] for passage in found.structured_content["passages"]] == ["bakery"]
    assert json.loads(found.content[0].text) == found.structured_content
    assert (answer["verdict"], answer["shortAnswer"]) == ("answered", "Tromsø")
    assert read["text"] == cited["quote"]
    assert [number for number, _ in thoughts] == list(range(1, len(thoughts) + 1))
    assert any("Where was Ilse Varga born?" in message for _, message in thoughts)


async def test_a_question_takes_filters_and_can_be_followed_up(library):
    async with connected(library) as client:
        first = await use(client, "ask", query="Who designed the Larkspur Bridge?")
        follow_up = {"query": "Where was she born?", "conversationId": first["conversationId"]}
        second = await use(client, "ask", **follow_up, metadata={"kind": "place"})
    assert second["verdict"] == "insufficient"
    assert "“born”" in second["missing"][0] and "Tromsø" not in str(second)


async def test_a_long_document_comes_in_pages(library):
    async with connected(library) as client:

        async def read(**offsets):
            return await use(client, "read_document", documentId="/a/long one.txt", **offsets)

        pages = [await read()]
        while pages[-1]["end"] < pages[-1]["length"]:
            pages.append(await read(start=pages[-1]["end"]))
        greedy = await read(start=1, end=10**9)
    assert (len(pages[0]["text"]), len(greedy["text"])) == (8_000, 32_000)
    assert "".join(page["text"] for page in pages) == LONG


async def test_a_failed_call_names_its_cause(library):
    varga = {"documentId": "varga", "collection": "town"}
    async with connected(library) as client:
        for tool, arguments, cause in [
            ("search", {}, "query is blank"),
            ("search", {"query": "a", "limit": 0}, "limit must be from 1 to 100"),
            ("ask", {"query": "Who?", "collections": ["city"]}, "city"),
            ("read_document", {}, "documentId is missing"),
            ("read_document", {**varga, "start": 999}, "start must be from 0 to 64"),
            ("read_document", {**varga, "start": 9, "end": 8}, "end must be at least start"),
        ]:
            assert cause in await complaint(client, tool, **arguments)
        with pytest.raises(MCPError, match="The tools are search, ask"):
            await client.call_tool("delete")


async def test_a_key_is_needed_and_shows_only_its_own_documents(library, organisation):
    for key, cause in ((None, "needs an API key"), ("wrong", "does not know that API key")):
        refusal = await mcp_refusal(library.server.url, key)
        assert cause in refusal.message and refusal.data["status"] == 401
    async with connected(organisation) as client:
        assert await use(client, "list_collections") == {"collections": []}
        said = await complaint(client, "read_document", documentId="varga", collection="town")
    assert "has no document with the id 'varga'" in said


def test_a_request_that_is_no_message_is_refused(http):
    accept = {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}
    for method, content, status in [
        ("GET", None, 405),
        ("POST", b"[", 400),
        ("POST", b" " * (2**22 + 1), 413),
    ]:
        reply = http.request(method, "/mcp", content=content, headers=accept)
        assert reply.status_code == status and reply.json()["error"]["message"]
