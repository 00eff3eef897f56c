"""What holds in every mode: filters, identifiers, punctuation and the place of reference lists."""

import pytest

from tests.support import town

SINGLE_PASS = ["standard", "keyword", "hybrid", "hierarchical"]
MODES = [*SINGLE_PASS, "agentic"]
BRIDGE, VARGA, _ = town.DOCUMENTS
CALL = {"sourceType": "transcript", "recordingId": "monday"}
ARCHIVE = [{**VARGA, "text": "Ilse Varga, designer of the Larkspur Bridge, was born in Graz."}]
FILTERED = [
    BRIDGE,
    VARGA,
    {"id": "call", "text": "Ilse Varga, who designed the bridge, was born by the sea.", **CALL},
    {"id": "retro", "text": "The Larkspur Bridge needs paint.", **CALL, "recordingId": "friday"},
]
CODES = {
    "exact": "The gateway gives up after three tries, logs ERR_CONN_42 and waits for an operator.",
    "longer": "ERR_CONN_42_RETRY and ERR_CONN_421 are errors. ERR_CONN_42_RETRY means a retry.",
    "other": "ERR_CONN_43 means that the connection was reset. It is error 42 of conn.",
    "apart": "err conn 42, err conn 42",
    "proposal": "Among much else, the long meeting on Thursday also took up EIP-7732 for a minute.",
    "scattered": "EIP list: EIP-4844, EIP-7251, EIP-773 and ticket 7732.",
    "letter": "C is old. Plan C is to use C by force, and force is C's way.",
    "sharp": "The tools, which nobody has touched in years, are in C# and take `--force`.",
    "syntax": 'Write title:"a*" AND NOT (b OR c) to search C++ files.',
}


@pytest.fixture(scope="module")
def filtered(library_of):
    return library_of(default=FILTERED, archive=ARCHIVE)


@pytest.fixture(scope="module")
def codes(library_of):
    return library_of(default=[{"id": key, "text": text} for key, text in CODES.items()])


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    ("conditions", "expected"),
    [
        ({}, "bridge call retro varga"),
        ({"collections": ["archive"]}, "archive/varga"),
        ({"documentIds": ["bridge", "retro"]}, "bridge retro"),
        ({"recordingIds": ["friday"]}, "retro"),
        ({"sourceType": "transcript"}, "call retro"),
        ({"sourceType": "document", "metadata": {"kind": "place", "year": 1931}}, "bridge"),
        ({"collections": ["*"], "documentIds": ["varga"]}, "archive/varga varga"),
        ({"documentIds": ["bridge"], "sourceType": "transcript"}, ""),
        ({"recordingIds": []}, ""),
    ],
    ids=str,
)
def test_every_filter_holds(filtered, mode, conditions, expected):
    question = "Where was Ilse Varga, the designer of the Larkspur Bridge, born?"
    found = filtered.search(question, mode, threshold=0, rerank=False, **conditions)["results"]
    names = sorted(f"{p['collection']}/{p['documentId']}".removeprefix("default/") for p in found)
    assert names == expected.split()


@pytest.mark.parametrize(
    "conditions",
    [{"documentIds": ["bridge"]}, {"metadata": {"kind": "place"}}, {"recordingIds": ["friday"]}],
    ids=str,
)
def test_no_hop_or_refinement_leaves_the_filter(filtered, conditions):
    run = filtered.ask(town.QUESTION, threshold=0, **conditions)
    assert "hop" in {iteration["strategy"] for iteration in run["iterations"]}
    assert run["metadata"]["chunksRetrieved"] == 1
    assert run["answer"]["verdict"] == "insufficient"


@pytest.mark.parametrize("rerank", [False, True])
@pytest.mark.parametrize("mode", ["keyword", "hybrid", "hierarchical"])
@pytest.mark.parametrize(
    ("query", "best"),
    [
        ("ERR_CONN_42", "exact"),
        ("What does err_conn_42 mean?", "exact"),
        ("EIP-7732", "proposal"),
    ],
)
def test_the_exact_identifier_comes_first(codes, query, best, mode, rerank):
    found = codes.search(query, mode, rerank=rerank)["results"]
    scores = [passage["score"] for passage in found]
    assert (found[0]["documentId"], scores) == (best, sorted(scores, reverse=True))
    assert codes.ids(query, mode, rerank=rerank, limit=1) == [best]


@pytest.mark.parametrize(
    ("query", "best"), [("C++", "syntax"), ("C#", "sharp"), ("use --force", "sharp")]
)
def test_punctuation_can_be_part_of_a_name(codes, query, best):
    assert codes.ids(query)[:2] == [best, "letter"]


@pytest.mark.parametrize("mode", MODES)
def test_punctuation_is_text(codes, mode):
    query = 'title:"a*" AND NOT (b OR c) -search'
    assert codes.ids(query, mode, threshold=0, rerank=False)[0] == "syntax"
    for query in ('"', "*", "\\", "[a TO z}^~", "tags:* OR id:/.*/", "_-_", "。？"):
        found = codes.ids(query, mode, rerank=False, maxIterations=1)
        assert mode != "keyword" or set(found) <= {"syntax", "exact"}


def test_hierarchical_search_keeps_to_the_best_documents(library_of):
    chapters = ["Feeding", "Swarms", "Winter", "Harvest", "Disease", "Queens"]
    manual = "\n\n".join(
        f"## {name}\n\n{name} is a matter that every keeper of honey bees must attend to."
        for name in chapters
    )
    asides = [{"id": f"aside{n}", "text": f"Shop {n} sells honey from bees."} for n in range(12)]
    library = library_of(default=[{"id": "manual.md", "text": f"# Hives\n\n{manual}"}, *asides])
    assert library.ids("honey bees", "hierarchical", limit=6) == ["manual.md"] * 6
    assert "manual.md" not in library.ids("honey bees", "keyword", limit=6)
    assert len(library.ids("honey bees", "hierarchical", limit=15)) == 15


@pytest.fixture(scope="module")
def paper(library_of):
    text = """# Tidal mills

## Findings

We found that a tidal mill turns for about five hours on each ebb, whatever its wheel.

## References

1. Hale, T. (1998). How long does a tidal mill turn? Tidal Mill Review, 4, 1-9.
2. Okonkwo, A. (2004). Tidal mill hours: how long a tidal mill turns. Mill Studies, 2, 11-30.
3. Roth, U. (2011). The long turn of the tidal mill. Mill Studies, 9, 5-8.
"""
    library = library_of()
    with library.organisation.http() as http:
        http.post("/api/documents", files={"files": ("mills.md", text)}).raise_for_status()
    return library


@pytest.mark.parametrize("rerank", [False, True])
@pytest.mark.parametrize("mode", MODES)
def test_a_reference_list_ranks_below_body_text(paper, mode, rerank):
    found = paper.search("How long does a tidal mill turn?", mode, rerank=rerank, threshold=0)
    body, references = found["results"]
    assert references["referenceList"] and body["score"] >= references["score"]


def test_a_reference_list_is_still_found_for_what_only_it_has(paper):
    assert [passage["referenceList"] for passage in paper.search("Okonkwo")["results"]] == [True]
