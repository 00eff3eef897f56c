"""Refits the local judge's weights, and scores each set with weights that never saw its folder.

    python -m benchmarks.fit SET... [--write]

It asks every question with the weights now shipped, and fits on the passages that were gathered.
"""

import argparse
import asyncio
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from importlib.resources import files
from pathlib import Path
from statistics import mean
from unittest.mock import patch

from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from benchmarks.memo import remember_model_outputs
from benchmarks.quality import trials_of
from benchmarks.sets import EvalSet
from ponder_cli.commands.evaluation import beir, measures
from ponder_evaluation.case import Case
from ponder_evaluation.concluding import Concluding
from ponder_evaluation.judging.extraction import extracts
from ponder_evaluation.judging.features import (
    Features,
    answer_features,
    direct_features,
    pair_features,
)
from ponder_evaluation.judging.findings import Judge
from ponder_evaluation.judging.weights import Weights, probability

Rows = Iterable[tuple[Features, bool]]

_EVIDENCE = 0.7


@dataclass(frozen=True)
class Example:
    labels: beir.Case
    case: Case

    def is_gold(self, passage_id: str) -> bool:
        return self.case.passages[passage_id].document_id in self.labels.gold


def gather(eval_set: EvalSet) -> list[Example]:
    with patch.object(
        Concluding, "conclude", autospec=True, side_effect=Concluding.conclude
    ) as spy:
        asyncio.run(trials_of(eval_set, "agentic"))
    concluded = (call.args[0].case for call in spy.call_args_list)
    cases = {case.dossier.question: case for case in concluded}
    return [Example(labels, cases[labels.text]) for labels in eval_set.cases()]


def fit(examples: Sequence[Example]) -> Weights:
    """In order, as each model's features include the chances that the ones before it give."""
    facts = [example for example in examples if not example.case.has_clues]
    weights = Weights(regression(answer_rows(examples)), {}, {}, {}, {})
    weights = replace(weights, direct=regression(direct_rows(facts, weights)))
    weights = replace(weights, pair=regression(pair_rows(facts, weights)))
    judge = Judge(weights, _EVIDENCE)
    chained = (
        (row, e.is_gold(key)) for e in facts for key, row in judge.chain_rows(e.case).items()
    )
    pooled = (
        (row, document_id in example.labels.gold)
        for example in examples
        if example.case.has_clues
        for (_, document_id), row in judge.clue_rows(example.case).items()
    )
    return replace(weights, chain=regression(chained), clues=regression(pooled))


def regression(rows: Rows) -> dict[str, float]:
    features, outcomes = zip(*rows, strict=True)
    columns = DictVectorizer(sparse=False)
    model = LogisticRegression(max_iter=500).fit(columns.fit_transform(features), outcomes)
    fitted = zip(columns.feature_names_, model.coef_[0], strict=True)
    return {name: round(float(w), 3) for name, w in [("bias", model.intercept_[0]), *fitted]}


def answer_rows(examples: Sequence[Example]) -> Rows:
    """Only a last step has a labelled answer, and only if the step before it went right."""
    for example in examples:
        case, last = example.case, example.case.plan.sub_queries[-1]
        if case.plan.criterion or last.id not in case.leads:
            continue
        if last.dependency:
            before = extracts(case, case.sub_queries[last.dependency])
            labelled = bool(before) and example.is_gold(before[0].lead.passage_id)
        else:
            labelled = len(example.labels.gold) <= 1
        for best in extracts(case, last)[:1] if labelled else ():
            answers = example.labels.answers
            right = bool(answers) and measures.answer_f1(best.span.text, answers) > 0
            yield answer_features(case, best), right


def direct_rows(examples: Sequence[Example], weights: Weights) -> Rows:
    for example in examples:
        yield from ((row, example.is_gold(k)) for k, row in _direct(example.case, weights).items())


def pair_rows(examples: Sequence[Example], weights: Weights) -> Rows:
    for example in examples:
        case = example.case
        prior = {k: probability(weights.direct, row) for k, row in _direct(case, weights).items()}
        for pair, row in pair_features(case, prior).items():
            yield row, all(map(example.is_gold, pair)) and len({*map(case.document_of, pair)}) == 2


def _direct(case: Case, weights: Weights) -> Mapping[str, Features]:
    return direct_features(case, Judge(weights, _EVIDENCE).answer_confidence(case))


def scored(examples: Sequence[Example], weights: Weights) -> str:
    """recall@5 / complete@5 / the share of evidence that is gold, judging the same passages."""
    rankings, evidence = [], []
    for example in examples:
        ranking = Judge(weights, _EVIDENCE).judge(example.case).ranking
        evidence += [example.is_gold(r.passage_id) for r in ranking if r.score >= _EVIDENCE]
        documents = (example.case.passages[ranked.passage_id].document_id for ranked in ranking)
        if example.labels.gold:
            rankings.append((measures.distinct(documents), example.labels.gold))
    recall = mean(measures.recall(*pair, 5) for pair in rankings)
    complete = mean(measures.complete(*pair, 5) for pair in rankings)
    return " / ".join(f"{100 * share:.1f}" for share in (recall, complete, mean(evidence or [0])))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("sets", nargs="+", type=EvalSet.named, metavar="SET")
    parser.add_argument("--write", action="store_true", help="replace weights.json")
    options = parser.parse_args()
    remember_model_outputs()
    examples = {eval_set: gather(eval_set) for eval_set in options.sets}

    def fit_without(folder: Path | None) -> Weights:
        return fit([e for one, own in examples.items() if one.folder != folder for e in own])

    weights = fit_without(None)
    if options.write:
        path = Path(str(files("ponder_evaluation.judging") / "weights.json"))
        path.write_text(json.dumps(asdict(weights), indent=2) + "\n")
    unseen = {folder: fit_without(folder) for folder in {one.folder for one in examples}}
    print("| set | fitted on all | fitted without it |")
    for one, own in examples.items():
        print(f"| {one} | {scored(own, weights)} | {scored(own, unseen[one.folder])} |")


if __name__ == "__main__":
    main()
