import json
from importlib.metadata import version

import pytest

from ponder.codec import from_json
from ponder.databases.sqlite import Database
from ponder.errors import InvalidInput
from ponder.settings import load_settings
from ponder.v1.runs_pb2 import Run
from ponder_cli.commands.evaluation import beir, measures, scoring
from ponder_cli.commands.evaluation.corpus import Corpus, documents_held, open_indexed
from ponder_retrieval.catalogue.sqlite_schema import MIGRATIONS
from tests.support.town import DOCUMENTS, QUESTION

QUERIES = [
    {"_id": "hop", "text": QUESTION, "metadata": {"answers": ["Tromsø"], "type": "bridge"}},
    {"_id": 2, "text": "Who founded the Quince Bakery?", "metadata": {"answers": ["Nobody"]}},
    {"_id": "none", "text": "How tall is Mount Kenya?", "metadata": {"type": "unanswerable"}},
    {"_id": "unjudged", "text": "What is rye?", "metadata": {"type": "single"}},
]


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "town"
    (folder / "qrels").mkdir(parents=True)
    corpus = [{"_id": d["id"], "title": d["title"], "text": d["text"]} for d in DOCUMENTS]
    for name, records in (("corpus", corpus), ("queries", QUERIES)):
        (folder / f"{name}.jsonl").write_text("".join(f"{json.dumps(r)}\n" for r in records))
    rows = "query-id corpus-id score,hop bridge 1,hop varga 2,2 bakery 1,2 varga 0,"
    (folder / "qrels/test.tsv").write_text(rows.replace(" ", "\t").replace(",", "\r\n"))
    return folder


def test_ranking_measures():
    ranking, gold = measures.distinct("xaxybzc"), {"a": 1, "b": 2, "c": 1}
    assert ranking == list("xaybzc")
    assert [measures.recall(ranking, gold, k) for k in (2, 5, 6)] == [1 / 3, 2 / 3, 1]
    assert [measures.complete(ranking, gold, k) for k in (5, 6)] == [0, 1]
    # (1/log2(3) + 2/log2(5) + 1/log2(7)) / (2 + 1/log2(3) + 1/2) = 1.84849 / 3.13093
    assert measures.ndcg(ranking, gold, 10) == pytest.approx(0.59040, abs=1e-5)
    assert measures.ndcg([], gold, 10) == 0


def test_answer_measures():
    assert measures.answer_f1("the Larkspur Bridge.", ["Quince", "larkspur bridge"]) == 1
    assert measures.answer_f1("born in Oslo", ["Oslo, Norway"]) == pytest.approx(0.4)  # 1/3 and 1/2
    assert measures.answer_f1("New New York", ["New York"]) == pytest.approx(0.8)
    assert measures.answer_f1(None, ["Oslo"]) == measures.exact_match(None, ["Oslo"]) == 0
    assert [measures.exact_match(a, ["An owl!"]) for a in ("owl", "barn owl")] == [1, 0]
    assert [measures.percentile(range(20, 0, -1), share) for share in (0.5, 0.95)] == [10, 19]


def trial(gold, results, verdict, short_answer, milliseconds):
    case = beir.Case("id", "?", "any", ("red fox",), dict.fromkeys(gold, 1))
    run = {
        "results": [{"documentId": d, "score": score} for d, score in results.items()],
        "answer": {"verdict": verdict, "shortAnswer": short_answer},
        "timings": {"searchMs": milliseconds, "totalMs": milliseconds + 1},
        "usage": {"modelCalls": milliseconds // 10},
    }
    return scoring.Trial(case, from_json(run, Run))


def test_figures_over_several_questions():
    trials = [
        trial("ab", {"a": 1.0, "x": 0.9, "b": 0.7}, "answered", "fox", 10),
        trial("cd", {"c": 0.2}, "insufficient", "red fox", 20),
        trial("", {"x": 0.0}, "insufficient", None, 60),
    ]
    assert scoring.figures(trials) == {
        "questions": 3,
        "recall@2": 50,
        "recall@5": 75,
        "complete@5": 50,
        "ndcg@10": 76.6,  # the mean of 1.5 / 1.631 and 1 / 1.631
        "answerF1": 33.3,
        "exactMatch": 0,
        "shortAnswerGiven": 50,
        "abstainsUnanswerable": 100,
        "abstainsAnswerable": 50,
        "searchMsP50": 20,
        "searchMsP95": 60,
        "totalMsP50": 21,
        "totalMsP95": 61,
        "modelCalls": 3,
        "failed": 0,
        "impaired": 0,
    }
    bands = [(band["passages"], band["gold"]) for band in scoring.calibration(trials)]
    assert bands == [(1, 0), (1, 100), (0, None), (0, None), (1, 100), (2, 50)]
    good, bad, rightly_refused = map(scoring.miss, trials)
    assert good is rightly_refused is None
    assert bad["wrong"] == ["evidence", "answer", "abstention"]
    assert bad["goldRanks"] == {"c": 1, "d": None}


def test_only_judged_and_unanswerable_questions_count(folder):
    cases = beir.read_cases(folder, beir.choose_split(folder, None))
    assert {case.id: dict(case.gold) for case in cases} == {
        "hop": {"bridge": 1, "varga": 2},
        "2": {"bakery": 1},
        "none": {},
    }
    with pytest.raises(InvalidInput, match="--split test"):
        beir.choose_split(folder, "train")
    (folder / "queries.jsonl").write_text('{"_id": "hop", "text": "?"}\n{"_id": 2}')
    with pytest.raises(InvalidInput, match=r"queries\.jsonl, line 2"):
        beir.read_cases(folder, "test")


def test_an_index_is_keyed_by_all_that_shapes_it(folder):
    ways = [("one", False), ("one", False), ("two", False), ("one", True)]
    corpora = [Corpus.read(folder, embedder, blank_titles=blank) for embedder, blank in ways]
    assert len({corpus.fingerprint for corpus in corpora}) == 3
    assert {json.loads(line)["title"] for line in corpora[3].parts[0].open()} == {""}


async def test_a_corpus_that_is_sent_in_parts_is_indexed_whole(folder, tmp_path, monkeypatch):
    monkeypatch.setattr("ponder_cli.commands.evaluation.corpus.BATCH_BYTES", 1)
    settings = load_settings()
    corpus = Corpus.read(folder, settings.ponder_embedder, blank_titles=False)
    async with open_indexed(corpus, settings, tmp_path / "index") as client:
        assert await documents_held(client) == len(corpus.parts) == len(DOCUMENTS)


@pytest.mark.parametrize("kept", [True, False])
async def test_a_cached_index_goes_only_if_another_build_gave_it_other_tables(
    folder, tmp_path, monkeypatch, kept
):
    def stop(*_):
        raise InterruptedError

    monkeypatch.setattr("ponder_cli.commands.evaluation.corpus.open_client", stop)
    settings = load_settings().model_copy(update={"ponder_model_cache": tmp_path})
    corpus = Corpus.read(folder, settings.ponder_embedder, blank_titles=False)
    cached = tmp_path / "eval" / version("ponder") / corpus.fingerprint
    migrations = [*MIGRATIONS[:6], MIGRATIONS[6] if kept else "SELECT 1"]
    Database(cached / "library/catalogue.db", migrations).close()
    with pytest.raises(InterruptedError):
        async with open_indexed(corpus, settings):
            pass
    assert cached.exists() == kept


def test_eval_scores_each_mode_apart_from_the_library_and_reuses_its_index(
    ponder, folder, tmp_path, organisation
):
    settings = organisation.command_settings()
    command = ["eval", folder, "--data", "index"]

    report = json.loads(ponder(*command, "--json", "--misses", "misses", **settings).stdout)

    assert list(report["modes"]) == ["keyword", "standard", "hybrid", "hybrid+rerank", "agentic"]
    for mode, scores in report["modes"].items():
        overall = scores["overall"]
        assert (overall["questions"], overall["failed"]) == (3, 0)
        assert overall["recall@5"] == 100
        assert overall["modelCalls"] > 0
        assert list(scores["byType"]) == ["bridge", "unanswerable", "untyped"]
        assert bool(scores["calibration"]) == (mode in ("hybrid+rerank", "agentic"))
    assert report["modes"]["agentic"]["overall"]["abstainsUnanswerable"] == 100
    misses = [json.loads(line) for line in (tmp_path / "misses").read_text().splitlines()]
    assert ("agentic", "2", ["answer"]) in [(m["mode"], m["id"], m["wrong"]) for m in misses]
    assert not (tmp_path / ".data").exists()
    with organisation.http() as http:
        assert http.get("/api/runs").json() == {"runs": []}

    marked = (tmp_path / "index/eval-corpus").stat().st_mtime_ns
    tables = ponder(*command, "--mode", "hybrid+rerank", "--sample", 2, **settings).stdout
    assert "town (test, 3 documents): 2 questions" in tables
    assert "recall@5" in tables and "Calibration" in tables
    assert (tmp_path / "index/eval-corpus").stat().st_mtime_ns == marked
