import pytest

from ponder.client import connect
from tests.support import world

TOPICS = ["bread", "trains", "tides", "owls", "chess", "glass", "wool"]
ALMANAC = "\n\n".join(f"## On {topic}\n\nThis chapter is about {topic}." for topic in TOPICS)
DOCUMENTS = [
    {"id": "almanac.md", "text": f"# Almanac\n\n{ALMANAC}"},
    {"id": "barn", "text": "Barn owls are birds that hunt mice at night."},
    {"id": "tax", "text": "The tax return is due in April."},
    {"id": "zh-span", "text": "青石桥去年重修了桥面。"},
    *world.DOCUMENTS[:3],
]


@pytest.fixture(scope="module")
def library(library_of):
    return library_of(default=DOCUMENTS, other=[{"id": "copy", "text": "On owls: about owls."}])


def related(organisation, passage_id, **query):
    with organisation.http("reader") as http:
        return http.get(f"/api/passages/{passage_id}/related", params=query)


async def test_a_passage_comes_with_its_neighbours_and_its_like(library):
    owls = library.search("chapter owls")["results"][0]
    organisation = library.organisation
    async with connect(organisation.server.url, organisation.key()) as client:
        found = await client.related_passages(owls["id"], limit=3)
    row = [*found.before, found.passage, *found.after]
    assert [passage.text.split()[-1] for passage in row] == [f"{t}." for t in TOPICS[1:6]]
    assert len(found.similar) == 3 and "barn" in [p.document_id for p in found.similar]
    assert {passage.collection for passage in found.similar} == {"default"}
    assert not {passage.id for passage in row} & {passage.id for passage in found.similar}


def test_keywords_find_the_like_of_a_passage_that_the_embedder_cannot_read(library):
    found = related(library.organisation, library.search("设计师")["results"][0]["id"]).json()
    assert found["similar"][0]["documentId"] == "zh-span"
    assert (found["before"], found["after"], found["degraded"]) == ([], [], ["embedder:language"])


def test_refusals(library, organisation):
    passage_id = library.search("tax")["results"][0]["id"]
    assert related(organisation, passage_id).status_code == 404
    assert related(library.organisation, "unknown").status_code == 404
    assert "limit" in related(library.organisation, passage_id, limit=51).json()["detail"]
