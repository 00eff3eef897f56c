import pytest
from jsonschema import Draft202012Validator

from ponder.codec import from_json
from ponder.v1.events_pb2 import Event
from ponder_gateway.examples import BODIES
from ponder_gateway.routes import OPERATIONS
from tests.support.http import events


@pytest.fixture
def api(http):
    return http.get("/openapi.json").json()


def check(api, schema, value):
    Draft202012Validator({**schema, "components": api["components"]}).validate(value)


def content(api, method, path, status="200"):
    return api["paths"][path][method]["responses"][status]["content"]


def test_every_route_is_described(api):
    described = [operation for path in api["paths"].values() for operation in path.values()]
    assert len({operation["operationId"] for operation in described}) == len(OPERATIONS)
    assert all(operation["summary"] for operation in described)
    for schema in api["components"]["schemas"].values():
        Draft202012Validator.check_schema(schema)
    for kind, example in BODIES.items():
        check(api, {"$ref": f"#/components/schemas/{kind.__name__}Input"}, example)
        from_json(example, kind)


def test_real_replies_fit_their_schemas(api, http, run):
    check(api, content(api, "post", "/api/chat")["application/json"]["schema"], run)
    listings = ("/api/runs", "/api/documents", "/api/collections")
    for path in (*listings, "/api/analytics", "/api/me", "/readyz"):
        check(api, content(api, "get", path)["application/json"]["schema"], http.get(path).json())
    refusal = content(api, "post", "/api/search", "default")["application/problem+json"]
    check(api, refusal["schema"], http.post("/api/search", json={}).json())


def test_each_event_type_has_a_schema_that_fits_its_example_and_real_events(api, http, run):
    stream = content(api, "get", "/api/runs/{id}/events")["text/event-stream"]
    kinds = [field.name for field in Event.DESCRIPTOR.oneofs_by_name["kind"].fields]
    schemas = dict(zip(kinds, stream["schema"]["anyOf"], strict=True))

    for kind in kinds:
        check(api, schemas[kind], stream["examples"][kind]["value"])
    for _, kind, data in events(http, f"/api/runs/{run['runId']}/events"):
        check(api, schemas[kind], data)
