"""Exports of real runs."""

from urllib.parse import quote

import pytest

from tests.support.exports import READERS, active_markup, squeezed
from tests.support.http import problem
from tests.support.town import QUESTION

MARKUP = (
    "<script>alert(1)</script> <img src=//127.0.0.1/a> ![b](//127.0.0.1/b) "
    '[c](javascript:alert(1)) <http://127.0.0.1/d> #panic("e") $f$ &lt; *g* \\'
)
every_format = pytest.mark.parametrize("extension", READERS)


def exported(http, run, extension):
    path = f"/api/runs/{run['runId']}/export"
    return http.get(path, params={"format": extension}).raise_for_status()


@pytest.fixture(scope="module")
def hostile(new_organisation):
    """A client, and its run over a document whose every field is full of markup."""
    organisation = new_organisation()
    text = f"The lighthouse keeper is Odile Marsh {MARKUP}"
    organisation.ingest([{"id": f"id {MARKUP}", "title": f"Title {MARKUP}", "text": text}])
    with organisation.http() as http:
        body = {"query": f'灯台 "Who is the lighthouse keeper?"\r\n{MARKUP}', "mode": "keyword"}
        yield http, http.post("/api/chat", json=body).raise_for_status().json()


@every_format
def test_an_export_holds_the_answer_its_sources_and_its_searches(http, run, extension):
    reply = exported(http, run, extension)

    name = f"where-was-the-designer-of-the-larkspur-bridge-born.{extension}"
    assert reply.headers["content-disposition"].startswith(f'attachment; filename="{name}"')
    described = http.get("/openapi.json").json()["paths"]["/api/runs/{id}/export"]["get"]
    assert reply.headers["content-type"].split(";")[0] in described["responses"]["200"]["content"]
    expected = [QUESTION, "Verdict: Answered", f"Short answer: {run['answer']['shortAnswer']}"]
    for citation in run["answer"]["citations"]:
        expected += [f"[{citation['number']}] {citation['title']}", citation["quote"]]
    searches = [iteration for iteration in run["iterations"] if iteration["strategy"] != "hop"]
    expected += [f"{search['query']} (round" for search in searches]
    text = READERS[extension](reply.content)
    assert [words for words in expected if squeezed(words) not in text] == []


@every_format
def test_markup_in_a_document_and_a_question_stays_text(hostile, extension):
    http, run = hostile
    reply = exported(http, run, extension)

    text, (citation, *_) = READERS[extension](reply.content), run["answer"]["citations"]
    assert "<script>" in citation["quote"]
    for words in (run["query"], citation["title"], citation["documentId"], citation["quote"]):
        assert squeezed(words) in text
    assert active_markup(reply.content, extension) == []
    assert f"filename*=UTF-8''{quote('灯台')}-who-is-the" in reply.headers["content-disposition"]


def test_an_agentic_search_exports_its_passages_as_markdown_by_default(http):
    search = http.post("/api/search", json={"query": QUESTION, "mode": "agentic"}).json()
    reply = http.get(f"/api/runs/{search['runId']}/export")
    assert reply.headers["content-type"] == "text/markdown; charset=utf-8"
    assert "## Passages" in reply.text and "Verdict" not in reply.text
    assert search["results"]
    assert all(f"> {passage['text']}" in reply.text for passage in search["results"])


def test_an_export_is_refused_to_others_and_in_unknown_formats(http, empty, run):
    path = f"/api/runs/{run['runId']}/export"
    problem(empty.get(path), 404)
    refusal = problem(http.get(path, params={"format": "docx"}), 400)
    assert refusal["field"] == "format" and "pdf" in refusal["detail"]
    assert "rows of a table" in problem(http.get(path, params={"format": "csv"}), 409)["detail"]
