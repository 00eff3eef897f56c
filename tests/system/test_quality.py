"""A quick guard on retrieval quality, on an invented world whose names share no words."""

import random
from statistics import mean

import pytest

from ponder_cli.commands.evaluation.measures import answer_f1, complete, distinct

COMPANIES = 24


def invent(seed=7):
    """Documents, and questions as (text, gold document ids, answer)."""
    rng = random.Random(seed)
    heads = ["Bar", "Cor", "Del", "Fen", "Gal", "Hol", "Jas", "Kel", "Lor", "Mar", "Nor", "Pel"]
    tails = ["avik", "endo", "imar", "oten", "usk", "wyn", "etta", "brook", "sand", "quist", "by"]
    names = iter(rng.sample([head + tail for head in heads for tail in tails], 5 * COMPANIES))
    years = rng.sample(range(1900, 1980), COMPANIES)
    documents, questions, earlier = [], [], None
    for year in years:
        company, founder = f"{next(names)} Works", f"{next(names)} {next(names)}"
        town, river = next(names), next(names)
        goods = rng.choice(["bicycles", "lamps", "kettles", "sails"])
        documents += [
            (company, f"{company} is a maker of {goods}. It was founded by {founder}."),
            (founder, f"{founder} (born {year}) is an engineer who was born in {town}."),
            (town, f"{town} is a market town. The river {river} flows through it."),
        ]
        shapes = [
            (f"Where was the founder of {company} born?", [company, founder], town),
            (
                f"Which river flows through the town where the founder of {company} was born?",
                [company, founder, town],
                river,
            ),
            (f"{company} was started by an engineer born in what year?", [company, founder], year),
        ]
        if earlier:
            shapes.append(
                (
                    f"Which company's founder was born first, {company} or {earlier[1]}?",
                    [company, founder, *earlier[1:]],
                    min((year, company), earlier[:2])[1],
                )
            )
        questions.append(shapes[len(questions) % len(shapes)])
        earlier = (year, company, founder)
    return documents, questions[:12]


@pytest.mark.parametrize("with_titles", [True, False], ids=["titled", "untitled"])
def test_the_loop_finds_the_chains_that_one_pass_misses(organisation, with_titles):
    documents, questions = invent()
    organisation.ingest(
        [{"id": name, "title": name * with_titles, "text": text} for name, text in documents]
    )

    def ask_all(route, **fields):
        with organisation.http() as http:
            body = {"threshold": 0, "limit": 20, **fields}
            return [http.post(route, json={"query": q, **body}).json() for q, *_ in questions]

    def whole(runs):
        found = (distinct(p["documentId"] for p in run["results"]) for run in runs)
        return mean(
            complete(ids, gold, 5) for ids, (_, gold, _) in zip(found, questions, strict=True)
        )

    runs = ask_all("/api/chat", mode="agentic")
    given = zip((run["answer"]["shortAnswer"] for run in runs), questions, strict=True)
    assert whole(runs) >= 0.9
    assert mean(answer_f1(short, [str(answer)]) for short, (*_, answer) in given) >= 0.8
    assert whole(ask_all("/api/search", mode="hybrid", rerank=True)) <= 0.5
