"""Runs Ponder beside Haystack and LlamaIndex, and fails if it misses one of its targets.

    python -m benchmarks.peers SET [--questions 100] [--documents N]

SET is a folder in BEIR layout. It needs Linux, micromamba, and a machine with nothing else to do.

The work is the same. All use Ponder's default embedder and reranker, fuse the best 50 by vector and
by BM25, and rerank 20. The peers are given the passages that Ponder cuts. They follow their
tutorials, with sentence-transformers on torch, default batch sizes and stores in memory. One more
Haystack, which sets no target, has quantised ONNX models as Ponder does.

Ponder pays for more. It is timed over HTTP, with traces being exported, and its ingestion includes
reading, cutting and durable writes. The peers are timed inside their processes, without saving.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks.peers import environments, report
from benchmarks.peers.contest import Contest
from benchmarks.peers.systems import Peer, Ponder, Recipe
from benchmarks.peers.workload import Workload
from ponder.settings import load_settings
from tests.support.otlp import TraceReceiver

_HAYSTACK = ["haystack-ai==3.4.1", "sentence-transformers-haystack==2.0.0"]
_LLAMAINDEX = [
    "llama-index-core==0.14.26",
    "llama-index-embeddings-huggingface==0.9.0",
    "llama-index-retrievers-bm25==0.8.0",
]
PEERS = [
    Recipe("Haystack", "with_haystack", [*_HAYSTACK, "sentence-transformers==6.3.0"]),
    Recipe("LlamaIndex", "with_llamaindex", [*_LLAMAINDEX, "sentence-transformers==6.3.0"]),
    Recipe(
        "Haystack, int8",
        "with_haystack_int8",
        [*_HAYSTACK, "sentence-transformers[onnx]==5.7.0"],
        as_advised=False,
    ),
]
_INGESTION_TURNS = 4


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path, metavar="SET")
    parser.add_argument("--questions", type=int, default=100)
    parser.add_argument("--documents", type=int, help="keep only so many, for a quick look")
    options = parser.parse_args()

    workload = Workload.read(options.folder, _INGESTION_TURNS, options.questions, options.documents)
    cache = load_settings().ponder_model_cache / "peers"
    with tempfile.TemporaryDirectory() as scratch, TraceReceiver() as traces:
        peers = [
            Peer(
                recipe,
                environments.for_peer(cache, recipe.program, recipe.requirements),
                Path(tempfile.mkdtemp(dir=scratch)),
            )
            for recipe in PEERS
        ]
        exporting = {**traces.settings(), "OTEL_BSP_SCHEDULE_DELAY": 5000}  # the SDK's default
        ponder = Ponder(environments.for_ponder(Path(scratch, "venv")), Path(scratch), exporting)
        contest = Contest(workload, ponder, peers)
        contest.run()

        print(f"{workload.passage_count:,} passages, {len(workload.cases)} questions\n")
        print(*report.table(contest, traces), sep="\n")
        torch = environments.with_torch(cache).megabytes
        print(f"\nThe peers also need torch: {torch:,.0f} MB with its Python.\n")
        targets = list(report.targets(contest, traces))
    print(
        "| Against the faster peer | Measured | Target | |", "| --- " * 4 + "|", *targets, sep="\n"
    )
    sys.exit(0 if all(target.is_met for target in targets) else "Ponder missed a target.")


if __name__ == "__main__":
    main()
