from urllib.parse import quote

import pytest

from tests.support.http import events, problem
from tests.support.papers import typeset
from tests.support.town import DOCUMENTS


def path_of(document_id):
    return f"/api/documents/{quote(document_id, safe='')}"


def test_each_document_has_an_outcome_and_the_same_id_replaces(empty):
    first = [{"id": "a", "text": "Old words."}, {"id": "b", "text": "Same."}, {"id": "c"}]
    second = [{"id": "a", "text": "New words."}, {"id": "b", "text": "Same."}]
    outcomes = [
        [
            d["status"]
            for d in empty.post("/api/documents", json={"documents": batch}).json()["documents"]
        ]
        for batch in (first, second)
    ]
    assert outcomes == [["added", "added", "failed"], ["replaced", "unchanged"]]
    assert empty.get(path_of("a")).json()["text"] == "New words."


@pytest.mark.parametrize("name", ["/home/me/my notes/Żuławski; 100% ?#.md", 'a/../"b"\n\\c.txt'])
def test_a_files_name_is_its_id(empty, name):
    reply = empty.post(
        "/api/documents", files={"files": (name, b"Some words.")}, data={"collection": "notes"}
    )
    assert [d["id"] for d in reply.json()["documents"]] == [name]

    where = {"collection": "notes"}
    assert empty.get(path_of(name), params=where).json()["text"] == "Some words."
    assert empty.delete(path_of(name), params=where).status_code == 204
    problem(empty.get(path_of(name), params=where), 404)


def test_a_file_of_several_parts_arrives_whole(empty):
    lines = b'{"_id": "first", "text": "One."}' + b"\n" * 3_000_000 + b'{"_id": 2, "text": "Two."}'
    reply = empty.post("/api/documents", files={"files": ("big.jsonl", lines)})
    assert [d["id"] for d in reply.json()["documents"]] == ["first", "2"]


def test_a_background_job_reports_its_progress(empty, http):
    reply = empty.post(
        "/api/documents", json={"documents": DOCUMENTS}, headers={"Prefer": "wait=1, respond-async"}
    )
    assert reply.status_code == 202
    job = reply.headers["location"]

    *before, (_, last, ended) = events(empty, f"{job}/events")

    assert {kind for _, kind, _ in before} <= {"progress"}
    assert (last, ended["status"], ended["done"], ended["total"]) == ("done", "completed", 3, 3)
    assert empty.get(job).json() == ended
    problem(http.get(job), 404)  # another organisation's


def test_documents_are_listed_in_pages(http):
    first = http.get("/api/documents", params={"limit": 2}).json()
    rest = http.get("/api/documents", params={"cursor": first["nextCursor"]}).json()

    listed = first["documents"] + rest["documents"]
    assert [d["id"] for d in listed] == ["bakery", "bridge", "varga"]
    assert listed[1]["metadata"] == {"kind": "place", "year": 1931}
    assert "text" not in listed[0]
    assert "nextCursor" not in rest
    assert http.get("/api/collections").json() == {
        "collections": [{"name": "default", "documentCount": 3, "passageCount": 3}]
    }


@pytest.mark.parametrize(
    ("sent", "hint"),
    [
        ({"json": {"documents": []}}, "documents is empty"),
        ({"json": {"documents": [{"text": "ok"}, {"text": 7}]}}, "documents[1].text"),
        ({"json": {"collection": "a b", "documents": [{"text": "ok"}]}}, "not a valid name"),
        (
            {"json": {"collection": "a", "documents": [{"text": "ok", "collection": "b"}]}},
            "documents[0].collection",
        ),
        ({"files": {"files": (None, b"forgot the @")}}, "curl -F files=@"),
        ({"content": b"x", "headers": {"Content-Type": "multipart/form-data"}}, "boundary"),
        (
            {
                "content": b'--b\r\nContent-Disposition: form-data; name="f"; filename="a.txt"'
                b"\r\n\r\nThe first half",
                "headers": {"Content-Type": "multipart/form-data; boundary=b"},
            },
            "closing boundary",
        ),
    ],
)
def test_a_refused_upload_indexes_nothing(empty, sent, hint):
    assert hint in problem(empty.post("/api/documents", **sent), 400)["detail"]
    assert empty.get("/api/collections").json() == {"collections": []}


@pytest.mark.parametrize(
    ("name", "content", "media_type"),
    [
        ("/a b/Żu.txt", "Café".encode("utf-16") + " ".encode("utf-16-le") * 2**20, "text/plain"),
        ("page.html", b"<p>Words.</p><script>alert(1)</script>", "text/plain"),
        ("/papers/file/one.pdf", None, "application/pdf"),
    ],
    ids=["text", "html", "pdf"],
)
def test_the_original_comes_back_byte_for_byte_and_cannot_run(empty, name, content, media_type):
    content = content or typeset("Words on a page.")
    empty.post("/api/documents", files={"files": (name, content)}).raise_for_status()

    reply = empty.get(f"{path_of(name)}/file")

    assert reply.content == content
    assert reply.headers["content-type"].split(";")[0] == media_type
    assert reply.headers["x-content-type-options"] == "nosniff"
    assert reply.headers["content-disposition"].endswith(quote(name.split("/")[-1]))
    empty.delete(path_of(name))
    problem(empty.get(f"{path_of(name)}/file"), 404)


def test_a_document_that_was_no_file_comes_as_its_text(empty, http):
    empty.post("/api/documents", json={"documents": [{"id": "a/file", "text": "Żuławski."}]})
    assert empty.get(path_of("a/file")).json()["id"] == "a/file"
    assert empty.get(f"{path_of('a/file')}/file").text == "Żuławski."
    problem(http.get(f"{path_of('a/file')}/file"), 404)  # another organisation's


def test_only_an_admin_deletes_a_collection(organisation, empty, http):
    organisation.ingest(DOCUMENTS)
    problem(empty.delete("/api/collections/default"), 403)
    with organisation.http("admin") as admin:
        assert admin.delete("/api/collections/default").status_code == 204
        problem(admin.delete("/api/collections/default"), 404)
    assert empty.get("/api/collections").json() == {"collections": []}
    assert http.get(path_of("bridge")).is_success  # another organisation's
