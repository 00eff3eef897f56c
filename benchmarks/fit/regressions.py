"""Fits each regression in turn, since its features include the chances of those before it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from benchmarks.fit.examples import Example
from ponder_evaluation.calibration import step_features
from ponder_evaluation.calibration.model import Calibration, Features
from ponder_evaluation.candidates import Candidate
from ponder_evaluation.findings import finding_for
from ponder_evaluation.piecing import Piecing
from ponder_evaluation.scoring import Scores

Rows = Iterator[tuple[Features, bool]]
E = TypeVar("E")


def fit(
    regressions: Sequence[str],
    rows: Callable[[str, E, Calibration], Rows],
    examples: Mapping[str, Sequence[E]],
    start: Calibration,
) -> tuple[Calibration, dict[str, Calibration]]:
    """On all the sets, and without each one. The other regressions stay as they are in `start`.

    A set that is left out is in no row of any regression. It keeps a faint echo: the earlier
    regressions' chances, which are features of the other sets' rows, come from the fit on all.
    """
    weights = dict(start.weights)
    without = {name: dict(start.weights) for name in examples}
    for regression in regressions:
        so_far = Calibration(start.models, dict(weights))
        table = Table(
            (name, features, right, each.weight)
            for name, own in examples.items()
            for each in own
            for features, right in rows(regression, each, so_far)
        )
        weights[regression] = table.weights() or weights[regression]
        for name in examples:
            without[name][regression] = table.weights(without=name) or start.weights[regression]
    left_out = {name: Calibration(start.models, own) for name, own in without.items()}
    return Calibration(start.models, weights), left_out


def rows_of(regression: str, example: Example, calibration: Calibration) -> Rows:
    return _ROWS[regression](example, Scores(example.evidence, calibration))


class Table:
    def __init__(self, rows: Iterable[tuple[str, Features, bool, float]]) -> None:
        sets, features, outcomes, weights = list(zip(*rows, strict=True)) or [()] * 4
        self._columns = DictVectorizer(sparse=False)
        self._values = self._columns.fit_transform(features) if features else None
        self._sets, self._outcomes, self._weights = map(np.array, (sets, outcomes, weights))

    def weights(self, without: str = "") -> dict[str, float]:
        """Empty if the sets have nothing to teach."""
        kept = np.array([name != without for name in self._sets], bool)
        if len(set(self._outcomes[kept])) < 2:
            return {}
        model = LogisticRegression(C=3, solver="newton-cholesky")
        model.fit(self._values[kept], self._outcomes[kept], sample_weight=self._weights[kept])
        fitted = zip(self._columns.feature_names_, model.coef_[0], strict=True)
        return {name: round(float(w), 3) for name, w in [("bias", model.intercept_[0]), *fitted]}


def _labelled(example: Example, scores: Scores) -> Iterator[tuple[Candidate, list[Candidate]]]:
    for own in scores.candidates.values():
        if own and example.is_labelled(own[0].step):
            yield from ((each, own) for each in own)


def _unit(example: Example, scores: Scores) -> Rows:
    for each, rivals in _labelled(example, scores):
        yield step_features.unit_features(scores.evidence, each, rivals), example.answers(each)


def _extracted(example: Example, scores: Scores) -> Rows:
    for each, _ in _labelled(example, scores):
        if each.extracted:
            features = step_features.extracted_features(scores.evidence, each)
            yield features, example.is_phrase(each, each.extracted)


def _reading(example: Example, scores: Scores) -> Rows:
    for each, rivals in _labelled(example, scores):
        yield step_features.reading_features(scores.evidence, each, rivals), example.answers(each)


def _phrase(example: Example, scores: Scores) -> Rows:
    for each, rivals in _labelled(example, scores):
        if each.phrase and (example.answers(each) or example.is_phrase(each, each.phrase)):
            features = step_features.phrase_features(scores.evidence, each, rivals)
            yield features, example.is_phrase(each, each.phrase)


def _quotes(example: Example, scores: Scores) -> Rows:
    for own in filter(None, scores.candidates.values()):
        if example.is_labelled(step := own[0].step) and not scores.evidence.needs_phrase(step):
            chosen = scores.quoted(step)
            yield step_features.quotes_features(scores.evidence, chosen), example.answers(*chosen)


def _direct(example: Example, scores: Scores) -> Rows:
    if not scores.evidence.has_clues:
        yield from ((row, example.is_evidence(key)) for key, row in scores.direct_rows.items())


def _pair(example: Example, scores: Scores) -> Rows:
    if not scores.evidence.has_clues:
        for pair, row in scores.pair_rows().items():
            apart = len({*map(scores.evidence.document_of, pair)}) == 2
            yield row, apart and all(map(example.is_evidence, pair))


def _chain(example: Example, scores: Scores) -> Rows:
    if not scores.evidence.has_clues:
        yield from ((row, example.is_evidence(key)) for key, row in scores.chain_rows().items())


def _clues(example: Example, scores: Scores) -> Rows:
    evidence = scores.evidence
    if evidence.has_clues:
        gold = {evidence.document_of(key) for key in evidence.passages if example.is_evidence(key)}
        yield from ((row, document in gold) for document, row in scores.clue_rows().items())


def _pieced(example: Example, scores: Scores) -> Rows:
    findings = {
        step.id: finding_for(scores, step, threshold=1) for step in scores.evidence.searched
    }
    for each in Piecing(scores, findings).answers():
        yield each.features, example.is_short_answer(each.phrase)


_ROWS: dict[str, Callable[[Example, Scores], Rows]] = {
    "unit": _unit,
    "extracted": _extracted,
    "direct": _direct,
    "pair": _pair,
    "chain": _chain,
    "clues": _clues,
    "reading": _reading,
    "phrase": _phrase,
    "quotes": _quotes,
    "pieced": _pieced,
}
