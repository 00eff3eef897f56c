import pytest

from tests.support import almanac
from tests.support.http import problem

SEED = ["2.10.1", "2.10.2", "2.10.10"]
PROFILE = "/api/collections/almanac/profile"


def ask(http, query, route="/api/chat", **fields):
    body = {"query": query, "collections": ["almanac"], **fields}
    return http.post(route, json=body).raise_for_status().json()


def ids(reply):
    return [passage["documentId"] for passage in reply["results"]]


@pytest.mark.parametrize("query", ["Tell me about the Song of the Seed", "creation hymn"])
def test_a_named_part_is_quoted_in_order_and_the_change_is_shown(http, query):
    run = ask(http, query)

    assert ids(run) == [cited["documentId"] for cited in run["answer"]["citations"]] == SEED
    assert (run["query"], run["answer"]["verdict"], run["answer"]["quality"]) == (
        query,
        "answered",
        None,
    )
    [change] = [thought["text"] for thought in run["thinking"] if thought["strategy"] == "rewrite"]
    assert "is 2.10" in change and run["standaloneQuery"].endswith("2.10")


def test_the_glossary_leads_to_the_corpus_own_word(http):
    run = ask(http, "fire god", threshold=0, limit=2)
    assert run["standaloneQuery"] == "Oskel"
    assert sorted(ids(run)) == ["1.1.1", "1.1.2"]


def test_keyword_search_takes_every_term_whatever_its_accents(http):
    found = ask(http, "fire god", "/api/search", mode="keyword")
    assert sorted(ids(found)) == ["1.1.1", "1.1.2", "1.2.2"]


@pytest.mark.parametrize("mode", ["standard", "keyword", "agentic"])
def test_a_reference_returns_that_verse(http, mode):
    assert ids(ask(http, "Almanac 2.10.2", "/api/search", mode=mode)) == ["2.10.2"]


def test_a_single_pass_answer_quotes_the_reference(http):
    run = ask(http, "creation hymn", mode="hybrid")
    assert run["query"] == "creation hymn"
    assert [cited["documentId"] for cited in run["answer"]["citations"]] == SEED


def test_a_question_about_a_part_is_answered_from_it(http):
    run = ask(http, "What lay in the dark in the creation hymn?")
    assert ids(run)[0] == run["answer"]["citations"][0]["documentId"] == "2.10.2"
    assert any("Looked up 2.10 directly" in thought["text"] for thought in run["thinking"])


def test_a_reference_to_nothing_is_not_found(http):
    run = ask(http, "9.9.9")
    assert (ids(run), run["answer"]["verdict"]) == ([], "insufficient")


def test_a_number_that_is_no_reference_is_searched_for(http):
    assert ids(ask(http, "miller with 7.5 sacks", "/api/search"))[0] == "2.1.1"


def test_the_callers_filter_holds_for_a_reference(http):
    assert ids(ask(http, "2.10", "/api/search", metadata={"verse": 2})) == ["2.10.2"]
    assert ids(ask(http, "2.10", "/api/search", metadata={"book": 1})) == []


def test_a_profile_is_its_organisations_own_and_can_be_replaced_and_removed(http, organisation):
    organisation.ingest(almanac.DOCUMENTS[:1], "almanac")
    with organisation.http() as own, organisation.http("reader") as reader:
        problem(own.get(PROFILE), 404)
        stored = http.get(PROFILE).json()
        assert stored["parts"][0]["reference"] == "2.10"
        problem(reader.put(PROFILE, json=stored), 403)
        assert own.put(PROFILE, json=stored).json() == reader.get(PROFILE).json() == stored
        assert own.delete(PROFILE).status_code == 204
        problem(own.get(PROFILE), 404)
        problem(own.put("/api/collections/other/profile", json=stored), 404)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"", "mapping"),
        (b"glossary: [", "line 1"),
        (b"\xff\xfe\xfd", "YAML"),
        (b"? [a]\n: b", "YAML"),
        (b"names: &a [x]\nparts: *a", "aliases"),
        (b"[" * 2000, "nested"),
        (b"glosary: []", "Did you mean glossary"),
        (b"glossary: [{phrases: [a]}]", "glossary[0].terms"),
        (b"referenceFormat: '{a}{b}'", "referenceFormat"),
        (b"parts: [{names: [a], reference: '1.2'}]", "parts[0].reference"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_profile_is_refused_with_its_cause(http, body, cause):
    assert cause in problem(http.put(PROFILE, content=body), 400)["detail"]
