"""From runs to figures. Shares are percentages, and a figure with nothing to go on is None."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from ponder.codec import Json, word_for
from ponder.v1.answer_pb2 import Verdict
from ponder.v1.runs_pb2 import Run
from ponder.v1.search_pb2 import StopReason
from ponder_cli.commands.evaluation import everyday, measures
from ponder_cli.commands.evaluation.beir import Case

SCORE_BANDS = (0, 0.1, 0.3, 0.5, 0.7, 0.9, 1)
# An answer that shares less than this with the right one is listed among the misses.
PASSABLE_F1 = 0.5


@dataclass(frozen=True)
class Trial:
    """One question in one mode. A run that failed is empty but for its error, and scores 0."""

    case: Case
    run: Run

    @cached_property
    def ranking(self) -> list[str]:
        return measures.distinct(passage.document_id for passage in self.run.search.results)

    @property
    def abstained(self) -> bool:
        return self.run.answer.verdict == Verdict.VERDICT_INSUFFICIENT

    @property
    def short_answer(self) -> str | None:
        return None if self.abstained else self.run.answer.short_answer or None


def score(trials: Sequence[Trial], *, calibrated: bool) -> Json:
    by_type = defaultdict(list)
    for trial in trials:
        by_type[trial.case.type].append(trial)
    return {
        "overall": figures(trials),
        "byType": {kind: figures(by_type[kind]) for kind in sorted(by_type)},
        "calibration": calibration(trials) if calibrated else None,
    }


def figures(trials: Sequence[Trial]) -> Json:
    answerable = [t for t in trials if t.case.gold]
    rankings = [(t.ranking, t.case.gold) for t in answerable]
    answers = [(t.short_answer, t.case.answers) for t in answerable if t.case.answers]
    return {
        "questions": len(trials),
        "recall@2": _percent(measures.recall(*pair, 2) for pair in rankings),
        "recall@5": _percent(measures.recall(*pair, 5) for pair in rankings),
        "complete@5": _percent(measures.complete(*pair, 5) for pair in rankings),
        "ndcg@10": _percent(measures.ndcg(*pair, 10) for pair in rankings),
        "answerF1": _percent(measures.answer_f1(*pair) for pair in answers),
        "exactMatch": _percent(measures.exact_match(*pair) for pair in answers),
        "shortAnswerGiven": _percent(t.short_answer is not None for t in answerable),
        "abstainsUnanswerable": _percent(t.abstained for t in trials if not t.case.gold),
        "abstainsAnswerable": _percent(t.abstained for t in answerable),
        **_costs([trial.run for trial in trials]),
    }


def everyday_score(trials: Sequence[everyday.Trial]) -> Json:
    kinds = sorted({trial.case.kind for trial in trials})
    return {
        "overall": everyday_figures(trials),
        "byType": {k: everyday_figures([t for t in trials if t.case.kind == k]) for k in kinds},
        "calibration": None,
    }


def everyday_figures(trials: Sequence[everyday.Trial]) -> Json:
    labelled = [t for t in trials if t.case.is_labelled]
    answerable = [t for t in labelled if t.case.is_answerable]
    return {
        "questions": len(trials),
        "right": _percent(t.right for t in answerable),
        "givenWrong": _percent(not t.right for t in labelled if t.given),
        "shortAnswerGiven": _percent(bool(t.short_answer) for t in answerable),
        "shortAnswerWrong": _percent(t.misleads for t in labelled if t.short_answer),
        "abstainsUnanswerable": _percent(t.right for t in labelled if not t.case.is_answerable),
        "abstainsAnswerable": _percent(not t.given for t in answerable),
        "repeatsRejected": _percent(t.repeats_rejected for t in trials if t.case.rejected),
        **_costs([trial.run for trial in trials]),
    }


def everyday_miss(trial: everyday.Trial) -> Json | None:
    is_wrong = trial.case.is_labelled and (not trial.right or trial.misleads)
    if not (is_wrong or trial.repeats_rejected):
        return None
    return {
        **trial.case.model_dump(by_alias=True),
        "verdict": word_for(Verdict, trial.run.answer.verdict) or None,
        "answer": trial.run.answer.text,
        **_account_of(trial.run),
    }


def _costs(runs: Sequence[Run]) -> Json:
    ran = [run for run in runs if not run.HasField("error")]
    search_ms = [run.search.timings.search_ms for run in ran]
    total_ms = [run.search.timings.total_ms for run in ran]
    return {
        "searchMsP50": measures.percentile(search_ms, 0.5) if ran else None,
        "searchMsP95": measures.percentile(search_ms, 0.95) if ran else None,
        "totalMsP50": measures.percentile(total_ms, 0.5) if ran else None,
        "totalMsP95": measures.percentile(total_ms, 0.95) if ran else None,
        "modelCalls": _mean(run.usage.model_calls for run in ran),
        "failed": len(runs) - len(ran),
        "impaired": sum(map(_was_impaired, ran)),
    }


def calibration(trials: Sequence[Trial]) -> list[Json]:
    """Of the passages returned with a score in each band, the share from a gold document."""
    scored = [
        (passage.score, passage.document_id in trial.case.gold)
        for trial in trials
        for passage in trial.run.search.results
    ]
    bands = []
    for low, high in pairwise(SCORE_BANDS):
        inside = [gold for at, gold in scored if low <= at and (at < high or high == 1)]
        bands.append({"from": low, "to": high, "passages": len(inside), "gold": _percent(inside)})
    return bands


def miss(trial: Trial) -> Json | None:
    """What went wrong with a question, and all that is needed to see why. None if nothing did."""
    case, run = trial.case, trial.run
    wrong = {
        "error": run.HasField("error"),
        "evidence": case.gold and not measures.complete(trial.ranking, case.gold, 5),
        "answer": case.gold
        and case.answers
        and measures.answer_f1(trial.short_answer, case.answers) < PASSABLE_F1,
        "abstention": trial.abstained == bool(case.gold),
    }
    if not any(wrong.values()):
        return None
    ranks = {document: rank for rank, document in enumerate(trial.ranking, 1)}
    best = {passage.document_id: passage for passage in reversed(run.search.results)}
    return {
        "wrong": [what for what, happened in wrong.items() if happened],
        "id": case.id,
        "type": case.type,
        "question": case.text,
        "answers": list(case.answers),
        "shortAnswer": trial.short_answer,
        "verdict": word_for(Verdict, run.answer.verdict) or None,
        "goldRanks": {document: ranks.get(document) for document in case.gold},
        "top": [
            {"id": d, "title": best[d].title, "score": best[d].score, "gold": d in case.gold}
            for d in trial.ranking[:5]
        ],
        **_account_of(run),
    }


def _account_of(run: Run) -> Json:
    return {
        "subQueries": [sub_query.text for sub_query in run.search.agentic.sub_queries],
        "thinking": [thinking.text for thinking in run.thinking],
        "runId": run.search.run_id,
        "error": run.error.message or None,
    }


def _was_impaired(run: Run) -> bool:
    out_of_time = run.search.agentic.stop_reason == StopReason.STOP_REASON_DEADLINE
    return out_of_time or bool(run.search.degraded)


def _percent(shares: Iterable[float]) -> float | None:
    return _mean(100 * share for share in shares)


def _mean(values: Iterable[float]) -> float | None:
    listed = list(values)
    return round(sum(listed) / len(listed), 1) if listed else None
