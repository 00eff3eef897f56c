"""What an internal gRPC client sees, with no gateway in between."""

import grpc
import pytest
from google.protobuf.descriptor_pool import DescriptorPool
from grpc import StatusCode
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from ponder.rpc import SERVICES
from ponder.v1 import orchestration_pb2 as api
from ponder.v1.orchestration_pb2_grpc import OrchestrationServiceStub
from ponder.v1.runs_pb2 import RunStatus
from ponder.v1.search_pb2 import Question, SearchMode
from tests.support.films import DOCUMENTS, QUESTION

ASKED = Question(query=QUESTION)


@pytest.fixture(scope="module")
def films(new_organisation):
    organisation = new_organisation()
    organisation.ingest(DOCUMENTS)
    return organisation


@pytest.fixture(scope="module")
def stub(films):
    with films.channel("orchestration") as channel:
        yield OrchestrationServiceStub(channel)


def refusal(call, request, organisation):
    with pytest.raises(grpc.RpcError) as raised:
        list(call(request, metadata=organisation.metadata()))
    return raised.value.code(), raised.value.details()


@pytest.mark.parametrize("service", SERVICES)
def test_health_and_reflection_need_no_key(films, service):
    name = SERVICES[service].full_name
    with films.channel(service) as channel:
        health = HealthStub(channel).Check(HealthCheckRequest(service=name))
        assert health.status == HealthCheckResponse.SERVING
        reflected = ProtoReflectionDescriptorDatabase(channel)
        assert name in reflected.get_services()
        methods = DescriptorPool(reflected).FindServiceByName(name).methods_by_name
        assert list(methods) == list(SERVICES[service].methods_by_name)


def test_ask_returns_the_run_that_history_keeps(films, stub):
    key = films.metadata("bo")
    run = stub.Ask(api.AskRequest(question=ASKED), metadata=key).run
    assert (run.status, run.user) == (RunStatus.RUN_STATUS_COMPLETED, "bo")
    assert "Ilse Maddock" in run.answer.text
    assert len(run.search.trace_id) == 32
    assert stub.GetRun(api.GetRunRequest(run_id=run.search.run_id), metadata=key).run == run
    request = api.ListRunsRequest(conversation_id=run.conversation_id)
    (summary,) = stub.ListRuns(request, metadata=key).runs
    assert summary.answer == run.answer
    assert not (summary.search.results or summary.thinking or summary.iterations)


def test_a_dropped_stream_is_resumed_by_watching(films, stub):
    key = films.metadata()
    stream = stub.AskStream(api.AskStreamRequest(question=ASKED), metadata=key)
    first = next(stream).event
    stream.cancel()
    request = api.WatchRunRequest(run_id=first.run_id, after=1)
    rest = [reply.event for reply in stub.WatchRun(request, metadata=key)]
    assert [event.sequence for event in rest] == list(range(2, len(rest) + 2))
    assert rest[-1].done.status == RunStatus.RUN_STATUS_COMPLETED
    run = stub.GetRun(api.GetRunRequest(run_id=first.run_id), metadata=key).run
    assert [e.thinking for e in rest if e.HasField("thinking")] == list(run.thinking)


def test_only_an_agentic_search_records_a_run_and_it_has_no_answer(films, stub):
    key = films.metadata()
    plain = stub.Search(api.SearchRequest(question=ASKED), metadata=key).result
    assert plain.mode == SearchMode.SEARCH_MODE_STANDARD
    assert plain.results and plain.trace_id and not plain.run_id

    question = Question(query=QUESTION, mode=SearchMode.SEARCH_MODE_AGENTIC)
    result = stub.Search(api.SearchRequest(question=question), metadata=key).result
    run = stub.GetRun(api.GetRunRequest(run_id=result.run_id), metadata=key).run
    assert run.search == result
    assert not run.HasField("answer") and not run.HasField("conversation_id")


@pytest.mark.parametrize(
    ("fields", "code", "named"),
    [
        ({"query": " "}, StatusCode.INVALID_ARGUMENT, "query"),
        ({"limit": 0}, StatusCode.INVALID_ARGUMENT, "limit"),
        ({"mode": 99}, StatusCode.INVALID_ARGUMENT, "mode"),
        ({"conversation_id": "a b"}, StatusCode.INVALID_ARGUMENT, "conversationId"),
        ({"filter": {"collections": {"values": ["nowhere"]}}}, StatusCode.NOT_FOUND, "nowhere"),
    ],
)
def test_a_bad_question_is_refused_by_name(films, stub, fields, code, named):
    request = api.StartRunRequest(question={"query": QUESTION, **fields})
    refused, details = refusal(stub.StartRun, request, films)
    assert refused == code
    assert named in details


@pytest.mark.parametrize(
    "fields", [{"limit": 101}, {"cursor": "?"}, {"since": {"seconds": 2**62}}], ids=str
)
def test_a_bad_history_request_is_refused_by_name(films, stub, fields):
    code, details = refusal(stub.ListRuns, api.ListRunsRequest(**fields), films)
    assert code == StatusCode.INVALID_ARGUMENT
    assert next(iter(fields)) in details


def test_another_organisation_sees_neither_documents_nor_runs(films, stub, organisation):
    run_id = stub.Ask(api.AskRequest(question=ASKED), metadata=films.metadata()).run.search.run_id
    for method in ("GetRun", "WatchRun", "ListRunEvents", "CancelRun", "DeleteRun"):
        request = getattr(api, f"{method}Request")(run_id=run_id)
        assert refusal(getattr(stub, method), request, organisation)[0] == StatusCode.NOT_FOUND
    code, _ = refusal(stub.Ask, api.AskRequest(question=ASKED), organisation)
    assert code == StatusCode.FAILED_PRECONDITION  # Its own library is empty.
    assert not stub.ListRuns(api.ListRunsRequest(), metadata=organisation.metadata()).runs
