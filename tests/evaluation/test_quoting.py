from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ponder.codec import word_for
from ponder.v1.documents_pb2 import BLOCK_KIND_CODE, BlockKind, Document, Part, Passage
from ponder.v1.evidence_pb2 import Finding, Gathered
from ponder_evaluation.calibration.model import Calibration
from ponder_evaluation.conclusion import conclude
from ponder_evaluation.evidence import Evidence
from ponder_evaluation.quotes.phrases import as_written, is_news
from ponder_evaluation.quotes.units import sections_by_passage
from ponder_evaluation.scoring import Scores
from ponder_retrieval.library.chunking import Chunk
from ponder_retrieval.library.passages import passages_of
from ponder_retrieval.reading import checked, read_file

FILLER = "Filing takes a while, and most of the staff do it on Fridays after lunch. " * 6


def passages_in(text, *cuts, name=None):
    """When the text is cut before these words."""
    [document] = read_file(name, text.encode()) if name else [checked(Document(text=text))]
    text = document.text
    starts = [0, *map(text.index, cuts)]
    ends = [len(text[:following].rstrip()) for following in [*starts[1:], None]]
    chunks = [Chunk(start, end, Part()) for start, end in zip(starts, ends, strict=True)]
    return passages_of(document, "1", SimpleNamespace(chunks=lambda _: chunks))


def section_of(passages):
    [section] = set(sections_by_passage(passages).values())
    return section


def units_in(text, *cuts, name=None):
    """Each unit's quotes."""
    passages = {passage.id: passage for passage in passages_in(text, *cuts, name=name)}
    return [
        [passages[proof.passage_id].text[proof.start : proof.end] for proof in unit.proofs()]
        for unit in section_of(passages.values()).units
    ]


def unit_with(words, text, *cuts):
    return next(unit for unit in units_in(text, *cuts) if any(words in quote for quote in unit))


def test_an_item_keeps_its_lead_in_even_from_another_passage():
    items = "\n".join(f"- Drive the {n}th forklift round the yard at night" for n in range(4, 40))
    unit = unit_with("the 30th", f"{FILLER}\n\nYou must never:\n\n{items}", "- Drive the 20th")
    assert unit[0].endswith("You must never:") or unit[1] == "You must never:"
    assert not any("the 5th" in quote for quote in unit)


def test_a_nested_item_keeps_the_item_above_it():
    nested = "\n".join(f"  - Hand over the {n}th key to the porter on duty" for n in range(4, 40))
    unit = unit_with("the 30th", f"Rules:\n\n- Visitors may not:\n{nested}")
    assert unit[:2] == ["Rules:", "- Visitors may not:"]


def test_a_lead_in_keeps_its_list():
    unit = unit_with("We pay for:", f"{FILLER}\n\nWe pay for:\n\n- trains\n- buses\n\n{FILLER}")
    assert unit == ["We pay for:", "- trains", "- buses"]


def test_a_rule_keeps_its_exception():
    text = f"Dogs may come to work. {FILLER}\n\nHowever, not into the lab.\n\n{FILLER}"
    assert unit_with("Dogs", text)[1:] == ["However, not into the lab."]


def test_a_row_is_read_with_its_columns():
    rows = "\n".join(f"| `PORT_{n}` | Where it listens for the {n}th time. |" for n in range(40))
    unit = section_of(passages_in(f"| Name | Meaning |\n| --- | --- |\n{rows}")).units[7]
    assert unit.body == "Name: PORT_7; Meaning: Where it listens for the 7th time.."
    assert [proof.header for proof in unit.proofs()] == ["| Name | Meaning |"]


@pytest.mark.parametrize(
    ("at", "code"), [(0, "```sh\n    make. Then"), (1, "more"), (2, "# last\n    ```")]
)
def test_code_is_still_code_where_a_passage_cuts_it(at, code):
    text = '=== "Linux"\n\n    ```sh\n    make. Then\n    more\n    # last\n    ```\n\nIt is built.'
    section = section_of([passages_in(text, "more", "# last")[at]])
    found = [section.text[b.start : b.end] for b in section.blocks if b.kind == BLOCK_KIND_CODE]
    assert found == [code]


def test_words_that_look_like_markdown_stay_what_their_file_made_them():
    page = "<p>``` opens code<p># of seats: 40<p>| is a bar<ul><li>Piers<ul><li>East</ul></ul>"
    blocks = section_of(passages_in(page, name="a.html")).blocks
    kinds = [(word_for(BlockKind, block.kind), block.depth) for block in blocks]
    assert kinds == [("prose", 0)] * 3 + [("item", 1), ("item", 2)]


def test_what_is_struck_out_is_not_read_aloud():
    [unit] = section_of(passages_in("It costs ~~500~~ <del>600</del> 750 pounds.")).units
    assert unit.body == "It costs 750 pounds."


def test_a_passage_of_an_earlier_release_is_quoted_whole():
    [unit] = section_of([Passage(id="a", text="Rules:\n- No dogs", start=9, end=25)]).units
    assert [(proof.start, proof.end) for proof in unit.proofs()] == [(0, 16)]


def test_front_matter_is_not_quoted():
    assert units_in("---\ntitle: Relay and its many uses\n---\n\nIt forwards.") == [
        ["It forwards."]
    ]


@pytest.mark.parametrize(
    ("question", "phrase", "openings"),
    [
        ("what does fuel cost", "92 pence", ["Diesel"]),
        ("who wrote about diesel", "Ida", ["Diesel", "From:"]),
        ("what did Ida say about diesel", "", ["Diesel", "From:"]),
    ],
)
def test_a_mails_headers_follow_its_words_and_only_where_they_answer(question, phrase, openings):
    mail = "From: Ida <ida@example.org>\nSubject: Fuel\n\nDiesel goes up to 92 pence."
    [passage] = passages_in(mail, name="note.eml")
    gathered = Gathered(question=question, passages=[passage])
    gathered.plan.sub_queries.add(id="q1", text=question)
    [unit] = section_of([passage]).units
    finding = Finding(sub_query_id="q1", phrase=phrase, settled=True, proofs=unit.proofs("q1"))
    conclusion = conclude(Scores(Evidence(gathered), Calibration.load()), [finding])
    assert [passage.text[proof.start :].split()[0] for proof in conclusion.proofs] == openings


PIECES = [
    "- ",
    "1. ",
    "  ",
    "\n",
    "\n\n",
    "\r",
    "```",
    "| a | b |",
    "|-|-|",
    "> ",
    "Go on:",
    FILLER,
]


@given(st.lists(st.sampled_from([*PIECES, "\0", "\u2028", "# ", "<b>"]), max_size=25).map("".join))
def test_any_text_gives_quotes_that_are_its_own_words(text):
    for unit in units_in(f"Top\n\n{text}"):
        assert unit and all(quote and quote == quote.strip() for quote in unit)


@pytest.mark.parametrize(
    ("said", "written"),
    [
        ("troms\ufffd", "Tromsø"),
        ("$ 1,200.", "$1,200"),
        ("ten days", ""),
        ("Trom", ""),
        ("200", ""),
        ("", ""),
    ],
)
def test_a_phrase_counts_only_as_whole_words_of_the_source(said, written):
    assert as_written(said, "In Tromsø, 10 days cost $1,200.") == written


def test_an_echo_of_the_question_is_no_answer_unless_it_was_a_choice():
    assert not is_news("Ilse Varga", "What was Ilse Varga's profession?")
    assert is_news("civil engineer", "What was Ilse Varga's profession?")
    assert is_news("steel", "Is it steel or stone?")


def test_a_figure_is_no_place_and_no_person():
    assert not is_news("1889", "Where was Ilse Varga born?")
    assert not is_news("1931", "Who opened the bridge?")
    assert is_news("1889", "When was Ilse Varga born?")
    assert is_news("Pier 4", "Where does the ferry leave from?")
