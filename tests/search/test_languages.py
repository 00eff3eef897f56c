"""Search and answers in languages that the default models cannot read."""

import pytest

from ponder.v1.answer_pb2 import VERDICT_INSUFFICIENT
from tests.support import town, world
from tests.support.hosted import hosted

MULTILINGUAL = "local:sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
UNREAD = ["embedder:language", "reranker:language", "reader:language"]


@pytest.fixture(scope="module")
def notes(library_of):
    return library_of(default=world.DOCUMENTS + town.DOCUMENTS)


@pytest.mark.parametrize(
    ("query", "best"),
    [
        ("设计师", "zh-bridge"),
        ("自动备份", "zh-backup"),
        ("猫", "zh-bakery"),
        ("ERR_DISK_7", "zh-backup"),
        ("灯台", "ja-tower"),
        ("サーバー", "ja-server"),
        ("ｻｰﾊﾞｰ", "ja-server"),
        ("도서관", "ko"),
        ("วันจันทร์", "th"),
        ("المكتبة", "ar"),
        ("МАЯК", "ru"),
        ("eloise lefevre", "fr"),
        ("Lefe\u0300vre", "fr"),
        ("grossholm", "de"),
        ("Malmö", "plain"),
        ("œuvres", "plain"),
    ],
)
def test_keywords_work_in_any_script(notes, query, best):
    assert notes.ids(query)[0] == best


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("कविरासीन्नो", ["sa-fire"]),
        ("कवि॑रासी॒न्नो", ["sa-fire"]),
        ("अग्नि", ["sa-fire", "sa-priest"]),
        ("काल", ["hi-time"]),
        ("कुल", ["hi-family"]),
        ("कल", []),
    ],
)
def test_devanagari_keeps_its_vowels_and_is_found_inside_words(notes, query, expected):
    assert sorted(notes.ids(query)) == expected


@pytest.mark.parametrize("mode", ["standard", "hybrid", "hierarchical"])
def test_keywords_decide_a_single_pass_and_it_says_so(notes, mode):
    found = notes.search("青石桥的设计师是谁？", mode, rerank=True, threshold=0.7)
    assert [passage["documentId"] for passage in found["results"]] == ["zh-bridge"]
    assert found["degraded"] == UNREAD[:2]


@pytest.mark.parametrize(
    ("question", "quote"),
    [
        ("青石桥的设计师是谁？", "青石桥的设计师是林婉清。"),
        ("ミナト灯台の高さは何メートルですか？", "ミナト灯台の高さは四十二メートルです。"),
        ("गाँव का कुआँ किसने बनवाया?", "गाँव का कुआँ मीरा ने बनवाया था।"),
        ("Кто построил маяк на острове?", world.NOTES["ru"]),
        ("Qui a construit le phare de Kervélan ?", world.NOTES["fr"].partition(" Il")[0]),
        ("Which verse has कविरासीन्नो?", world.NOTES["sa-fire"]),
    ],
)
def test_the_loop_answers_with_a_citation_and_says_how(notes, question, quote):
    run = notes.ask(question)
    answer = run["answer"]
    assert (answer["verdict"], answer["shortAnswer"]) == ("answered", None)
    assert [citation["quote"] for citation in answer["citations"]] == [quote]
    assert all(section["supported"] for section in answer["sections"])
    assert run["degraded"] == UNREAD
    assert any("keyword evidence decides" in thought["text"] for thought in run["thinking"])


@pytest.mark.parametrize("question", ["What is ERR_DISK_7?", "What does ERR_DISK_7 mean?"])
def test_an_identifier_leads_from_english_to_a_quote_in_another_language(notes, question):
    run = notes.ask(question)
    quotes = [citation["quote"] for citation in run["answer"]["citations"]]
    assert len(quotes) == 1 and "ERR_DISK_7" in quotes[0]
    assert (run["answer"]["shortAnswer"], run["degraded"]) == (None, UNREAD[1:])


def test_a_single_pass_is_answered_too(notes):
    answer = notes.ask("数据库什么时候备份？", mode="keyword")["answer"]
    assert [citation["documentId"] for citation in answer["citations"]] == ["zh-backup"]


@pytest.mark.parametrize("question", ["黄河铁塔的设计师是谁？", "Qui a fondé la mairie de Lyon ?"])
def test_a_few_shared_words_are_no_evidence(notes, question):
    answer = notes.ask(question)["answer"]
    assert answer["verdict"] == "insufficient"
    assert {section["importance"] for section in answer["sections"]} == {"low"}


def test_english_among_other_languages_is_read_as_ever(notes):
    run = notes.ask(town.QUESTION)
    assert (run["answer"]["shortAnswer"], run["degraded"]) == ("Tromsø", [])


async def test_a_multilingual_embedder_finds_meaning_across_languages(tmp_path):
    async with hosted(tmp_path, ponder_embedder=MULTILINGUAL) as ponder:
        await ponder.ingest(world.DOCUMENTS + town.DOCUMENTS)
        found = (await ponder.post("/api/search", query="图书馆星期一不开门", limit=3)).json()
        assert {passage["documentId"] for passage in found["results"]} == {"ko", "th", "ar"}
        assert found["degraded"] == []

        run, _ = await ponder.ask("When is the database backed up automatically?")
        assert [citation.document_id for citation in run.answer.citations] == ["zh-backup"]
        assert run.search.degraded == UNREAD[1:]
        run, _ = await ponder.ask("谁发明了电话？")
        assert run.answer.verdict == VERDICT_INSUFFICIENT
        run, _ = await ponder.ask(town.QUESTION)
        assert run.answer.short_answer == "Tromsø"
