"""A contest's figures, and how they stand to Ponder's targets."""

from collections.abc import Iterator, Sequence
from statistics import mean, median
from typing import NamedTuple

from benchmarks.peers.contest import ASKERS, Contest
from benchmarks.peers.overhead import seconds_at_work
from benchmarks.peers.systems import Found
from ponder_cli.commands.evaluation.measures import distinct, percentile, recall
from tests.support.otlp import TraceReceiver


class Target(NamedTuple):
    name: str
    measured: float
    least: float = 0.0
    most: float = float("inf")

    @property
    def is_met(self) -> bool:
        return self.least <= self.measured <= self.most

    def __str__(self) -> str:
        bound = f"at least {self.least}" if self.least else f"at most {self.most}"
        return _row(self.name, f"{self.measured:#.3g}", bound, "met" if self.is_met else "MISSED")


def table(contest: Contest, traces: TraceReceiver) -> Iterator[str]:
    records, cases = list(contest.records.values()), contest.workload.cases
    passages = contest.workload.passage_count

    def recall_at_5(found: Sequence[Found]) -> str:
        shares = (
            recall(distinct(f.documents), c.gold, 5) for f, c in zip(found, cases, strict=True)
        )
        return f"{100 * mean(shares):.1f}"

    def latency(found: Sequence[Found]) -> str:
        return f"{_ms(_median(found))} / {_ms(percentile([f.seconds for f in found], 0.95))}"

    at_work = [seconds_at_work(traces, records[0].searches)]
    at_work += [[found.in_models for found in record.searches] for record in records[1:]]
    alone = [""] * len(contest.peers)
    yield _row("", *(system.name for system in contest.systems))
    yield _row(*["---"] * (len(records) + 1))
    yield _row("Hybrid with rerank: recall@5", *(recall_at_5(r.searches) for r in records))
    yield _row("Its latency, p50 / p95, ms", *(latency(r.searches) for r in records))
    yield _row("Of the p50, in the models, ms", *(_ms(median(each)) for each in at_work))
    yield _row("Agentic: recall@5", recall_at_5(contest.agentic), *alone)
    yield _row("Its latency, p50 / p95, ms", latency(contest.agentic), *alone)
    yield _row("Whole answer, p50 / p95, ms", latency(contest.answers), *alone)
    yield _row(
        "Passages ingested a second", *(f"{passages / r.ingestion_seconds:.0f}" for r in records)
    )
    yield _row("Peak memory in ingestion, MB", *(f"{r.peak_megabytes:,.0f}" for r in records))
    yield _row("Memory after the searches, MB", *(f"{r.megabytes:,.0f}" for r in records))
    yield _row("Start to first result, s", *(f"{median(r.start_seconds):.1f}" for r in records))
    yield _row("Install, MB", *(f"{s.environment.megabytes:,.0f}" for s in contest.systems))


def targets(contest: Contest, traces: TraceReceiver) -> Iterator[Target]:
    ours = contest.records[contest.ponder]
    theirs = [contest.records[peer] for peer in contest.peers if peer.as_advised]
    single_pass = min(_median(record.searches) for record in theirs)
    ingestion = min(record.ingestion_seconds for record in theirs)
    yield Target("Search, times as fast", single_pass / _median(ours.searches), least=4)
    yield Target(
        "Agentic search, in its single passes", _median(contest.agentic) / single_pass, most=1
    )
    yield Target(
        "Whole answer, in its single passes", _median(contest.answers) / single_pass, most=2
    )
    yield Target("Memory with every model in use, GB", contest.megabytes_answering / 1000, most=1.5)
    yield Target("Ingestion, times as fast", ingestion / ours.ingestion_seconds, least=1.5)
    requests = {
        "search": ours.searches,
        "agentic search": contest.agentic,
        "answer": contest.answers,
    }
    for name, found in requests.items():
        outside = 1 - sum(seconds_at_work(traces, found)) / sum(each.seconds for each in found)
        yield Target(f"Share of time outside models and indexes, {name}", outside, most=0.1)
    together = contest.asking_seconds[1] / contest.asking_seconds[ASKERS]
    yield Target(f"Throughput of {ASKERS} askers, over that of one", together, least=1)


def _median(found: Sequence[Found]) -> float:
    return median(each.seconds for each in found)


def _ms(seconds: float) -> str:
    return f"{1000 * seconds:,.0f}"


def _row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"
