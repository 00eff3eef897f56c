"""Puts the systems through the same work, in turns, since a machine's own speed drifts."""

import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from benchmarks.peers.systems import Found, Peer, Ponder, System
from benchmarks.peers.workload import Workload
from tests.support.processes import memory_bytes

ASKERS = 8
_QUESTIONS_IN_A_TURN = 10
_ASKING_TURNS = 2
_STARTS = 3
# For torch's threads to stop spinning, and Ponder's to finish merging and exporting.
_PAUSE_SECONDS = 0.5
_WARM_UP = "Who is there?"


@dataclass
class Record:
    ingestion_seconds: float = 0.0
    peak_megabytes: float = 0.0
    start_seconds: list[float] = field(default_factory=list)
    searches: list[Found] = field(default_factory=list)
    megabytes: float = 0.0


@dataclass
class Contest:
    workload: Workload
    ponder: Ponder
    peers: Sequence[Peer]

    def __post_init__(self) -> None:
        self.systems: list[System] = [self.ponder, *self.peers]
        self.records = {system: Record() for system in self.systems}
        self.agentic: list[Found] = []
        self.answers: list[Found] = []
        self.megabytes_answering = 0.0
        self.asking_seconds = {1: 0.0, ASKERS: 0.0}

    def run(self) -> None:
        try:
            for stage in (self._ingest, self._restart, self._search, self._ask):
                print(f"{stage.__name__.strip('_').capitalize()}…", file=sys.stderr)
                stage()
        finally:
            for system in self.systems:
                if hasattr(system, "process"):
                    system.stop()

    def _ingest(self) -> None:
        for system in self.systems:
            system.start()
        for batch in self.workload.batches:
            for system, record in self.records.items():
                time.sleep(_PAUSE_SECONDS)
                record.ingestion_seconds += system.add(batch)
        for system, record in self.records.items():
            record.ingestion_seconds += system.finish()
            record.peak_megabytes = memory_bytes(system.process, "VmHWM") / 1e6
        if self.ponder.passage_count() != self.workload.passage_count:
            sys.exit("Ponder holds other passages than the peers were given.")

    def _restart(self) -> None:
        for _ in range(_STARTS):
            for system, record in self.records.items():
                system.stop()
                began = time.perf_counter()
                system.start()
                system.search(_WARM_UP)
                record.start_seconds.append(time.perf_counter() - began)

    def _search(self) -> None:
        self.ponder.search_agentically(_WARM_UP)
        questions = [case.text for case in self.workload.cases]
        for at in range(0, len(questions), _QUESTIONS_IN_A_TURN):
            turn = questions[at : at + _QUESTIONS_IN_A_TURN]
            for system, record in self.records.items():
                record.searches += map(system.search, turn)
                time.sleep(_PAUSE_SECONDS)
            self.agentic += map(self.ponder.search_agentically, turn)
        for system, record in self.records.items():
            record.megabytes = memory_bytes(system.process) / 1e6

    def _ask(self) -> None:
        """The same questions, from one asker and from several at once."""
        questions = [case.text for case in self.workload.cases[: 6 * ASKERS]]
        for turn in range(_ASKING_TURNS):
            for askers in self.asking_seconds:
                began = time.perf_counter()
                with ThreadPoolExecutor(askers) as pool:
                    answers = list(pool.map(self.ponder.ask, questions[turn::_ASKING_TURNS]))
                self.asking_seconds[askers] += time.perf_counter() - began
                if askers == 1:
                    self.answers += answers
        self.megabytes_answering = memory_bytes(self.ponder.process) / 1e6
