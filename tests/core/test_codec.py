import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ponder.codec import event_from_json, event_to_json, from_json, parse_json, to_json
from ponder.codec.schemas import Schemas
from ponder.errors import InvalidInput
from ponder.v1.answer_pb2 import Answer, Verdict
from ponder.v1.documents_pb2 import Document, Passage
from ponder.v1.events_pb2 import Done, Event
from ponder.v1.http_pb2 import DocumentBatch
from ponder.v1.runs_pb2 import Run, RunStatus
from ponder.v1.search_pb2 import AgenticSummary, Question, SearchMode, SearchResult, StopReason


def test_zeros_appear_and_unset_optional_fields_do_not():
    assert to_json(Passage(id="p", start_ms=2**40)) == {
        "id": "p",
        "documentId": "",
        "collection": "",
        "title": "",
        "text": "",
        "score": 0,
        "importance": None,
        "start": 0,
        "end": 0,
        "sourceType": None,
        "startMs": 2**40,
    }


def test_a_run_inlines_its_search_and_shows_nullable_fields():
    summary = AgenticSummary(stop_reason=StopReason.STOP_REASON_NO_PROGRESS)
    summary.citation_map["p"].values.append("q1")
    run = Run(search=SearchResult(query="Why?", agentic=summary))
    run.answer.CopyFrom(Answer(verdict=Verdict.VERDICT_INSUFFICIENT))
    run.created_at.FromSeconds(86400)

    encoded = to_json(run)

    assert encoded["query"] == "Why?"
    assert encoded["agentic"]["stopReason"] == "no_progress"
    assert encoded["agentic"]["citationMap"] == {"p": ["q1"]}
    assert encoded["answer"]["shortAnswer"] is None
    assert encoded["createdAt"] == "1970-01-02T00:00:00Z"
    assert from_json(encoded, Run) == run


def test_an_empty_list_is_told_from_an_absent_one():
    question = from_json({"documentIds": [], "recordingIds": None, "mode": "hybrid"}, Question)
    assert question.filter.HasField("document_ids")
    assert not question.filter.HasField("recording_ids")
    assert question.mode == SearchMode.SEARCH_MODE_HYBRID


def test_metadata_keeps_whole_numbers_whole():
    text = '{"a": [1, 2.5, true, null, {}, []], "year": 2024}'
    document = from_json({"metadata": json.loads(text)}, Document)
    assert json.dumps(to_json(document)["metadata"]) == text


def test_half_a_surrogate_pair_becomes_a_replacement_character():
    document = from_json(parse_json(r'{"text": "a\ud83d", "metadata": {"\udc00": 1}}'), Document)
    assert document.text == "a\ufffd"
    assert list(document.metadata) == ["\ufffd"]


def test_a_score_that_is_not_a_number_still_gives_valid_json():
    assert to_json(Passage(score=float("nan")))["score"] is None


@pytest.mark.parametrize(
    ("body", "field", "hint"),
    [
        ('{"limt": 1}', "limt", "Did you mean limit?"),
        ('{"zzz": 1}', "zzz", "The fields are query, mode"),
        ('{"query": 7}', "query", "a string, not 7"),
        ('{"mode": "fast"}', "mode", 'hierarchical or agentic, not "fast"'),
        ('{"limit": "5"}', "limit", "a whole number"),
        ('{"limit": true}', "limit", "a whole number"),
        ('{"limit": 1.5}', "limit", "a whole number"),
        ('{"limit": 99999999999}', "limit", "out of range"),
        ('{"threshold": NaN}', "threshold", "a finite number"),
        ('{"threshold": 1e999}', "threshold", "a finite number"),
        ('{"rerank": "yes"}', "rerank", "true or false"),
        ('{"collections": "docs"}', "collections", "a list"),
        ('{"collections": ["a", null]}', "collections[1]", "a string"),
        ('{"metadata": {"id": 9007199254740993}}', "metadata.id", "a string"),
        ('{"metadata": {"a": ' + "[" * 30 + "]" * 30 + "}}", "metadata.a" + "[0]" * 19, "nested"),
        ("[]", None, "The body must be a JSON object"),
        ('{"query": ', None, "line 1, column 11"),
        (b'{"query": "\xe9"}', None, "UTF-8"),
        pytest.param("[" * 100_000, None, "nested too deeply", id="deep"),
        pytest.param("9" * 5000, None, "too many digits", id="long"),
    ],
)
def test_errors_name_the_field(body, field, hint):
    with pytest.raises(InvalidInput) as raised:
        from_json(parse_json(body), Question)
    assert raised.value.field == field
    assert hint in str(raised.value)


def test_a_client_skips_what_a_newer_server_added():
    assert from_json({"status": "paused", "new": 1, "user": "u"}, Run, strict=False) == Run(
        user="u"
    )
    assert event_from_json("new", 3, {"runId": "r"}).WhichOneof("kind") is None


def test_an_event_is_its_kind_beside_the_run_id():
    event = Event(run_id="r", sequence=4, done=Done(status=RunStatus.RUN_STATUS_CANCELLED))
    kind, data = event_to_json(event)
    assert (kind, data) == ("done", {"runId": "r", "status": "cancelled", "degraded": []})
    assert event_from_json(kind, 4, data) == event


names = st.sampled_from(["documents", "text", "metadata", "sourceType", "updatedAt", "\ud800"])
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters()),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(names, inner, max_size=3),
    max_leaves=8,
)


@settings(max_examples=200)
@given(st.dictionaries(names, values, max_size=2))
def test_any_json_is_refused_clearly_or_survives_a_round_trip(document):
    try:
        batch = from_json({"documents": [document]}, DocumentBatch)
    except InvalidInput as error:
        assert str(error).encode().startswith(b"documents[0].")
    else:
        received = DocumentBatch.FromString(batch.SerializeToString())
        assert from_json(to_json(received), DocumentBatch) == batch


def test_schemas_follow_the_codec_and_carry_the_comments():
    schemas = Schemas()
    schemas.reference(Run.DESCRIPTOR)
    schemas.reference(Question.DESCRIPTOR, request=True)

    assert schemas.components["Run"]["required"] == list(to_json(Run()))
    question = schemas.components["QuestionInput"]["properties"]
    assert question["limit"]["description"] == "1-100. Absent: 10."
    assert question["collections"]["type"] == "array"
    assert "- `keyword`: By words: BM25" in schemas.components["SearchMode"]["description"]
