"""Ponder and its peers, each in a process of its own, behind one interface."""

import json
import os
import re
import subprocess
import sys
import time
import uuid
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import httpx2

from benchmarks.peers.environments import Environment
from benchmarks.peers.workload import Batch
from ponder.settings import Settings
from ponder_retrieval.searching.candidates import LEG_DEPTH
from ponder_retrieval.searching.search import RERANKED
from tests.support.http import LOOPBACK
from tests.support.processes import environment

_PROGRAMS = Path(__file__).parent / "programs"


class Found(NamedTuple):
    documents: list[str]
    seconds: float
    in_models: float = 0.0  # Of a peer. Ponder's is in its trace.
    trace_id: str = ""


class System(Protocol):
    name: str
    environment: Environment
    process: subprocess.Popen[str]

    def start(self) -> None:
        """Returns when the models are loaded, and what was stored by the last `stop`."""

    def add(self, batch: Batch) -> float:
        """The seconds that it took."""

    def finish(self) -> float:
        """The seconds that it still took to make all that was added searchable."""

    def search(self, query: str) -> Found:
        """Hybrid search with rerank."""

    def stop(self) -> None: ...


class Ponder:
    """`ponder serve`, timed from outside, over HTTP."""

    name = "Ponder"

    def __init__(self, installed: Environment, folder: Path, settings: dict[str, Any]) -> None:
        self.environment = installed
        self._folder = folder
        self._settings = environment(folder / "data", **settings)

    def start(self) -> None:
        self.process = subprocess.Popen(
            [self.environment.python, "-m", "ponder_cli", "serve", "--port", "0"],
            env=self._settings,
            cwd=self._folder,
            stdout=subprocess.PIPE,
            text=True,
        )
        ready = re.search(r"http\S+", self.process.stdout.readline())
        if not ready:
            sys.exit("Ponder did not start.")
        self._http = httpx2.Client(base_url=ready[0], **LOOPBACK | {"timeout": None})

    def add(self, batch: Batch) -> float:
        file = (f"{uuid.uuid4()}.jsonl", batch.file)
        return self._post("/api/documents", files={"files": file})[1]

    def finish(self) -> float:
        return 0.0

    def passage_count(self) -> int:
        return self._http.get("/api/collections").json()["collections"][0]["passageCount"]

    def search(self, query: str) -> Found:
        return self._found("/api/search", query=query, mode="hybrid", rerank=True)

    def search_agentically(self, query: str) -> Found:
        return self._found("/api/search", query=query, mode="agentic", threshold=0)

    def ask(self, query: str) -> Found:
        return self._found("/api/chat", query=query)

    def stop(self) -> None:
        self._http.close()
        self.process.terminate()
        self.process.communicate()

    def _found(self, path: str, **question: Any) -> Found:
        reply, seconds = self._post(path, json={**question, "limit": RERANKED})
        # Or work that was given up on would pass for speed.
        if reply["degraded"] or (reply.get("agentic") or {}).get("stopReason") == "deadline":
            print(f"Cut short: {question['query']} {reply['degraded']}", file=sys.stderr)
        documents = [passage["documentId"] for passage in reply["results"]]
        return Found(documents, seconds, trace_id=reply["traceId"])

    def _post(self, path: str, **request: Any) -> tuple[Any, float]:
        began = time.perf_counter()
        reply = self._http.post(path, **request).raise_for_status().json()
        return reply, time.perf_counter() - began


class Recipe(NamedTuple):
    name: str
    program: str
    requirements: list[str]
    as_advised: bool = True  # Else it is tuned beyond its tutorial, and shown but sets no target.


class Peer:
    """A program of programs/, timed from inside, so that it pays for no transport."""

    def __init__(self, recipe: Recipe, installed: Environment, folder: Path) -> None:
        self.name, self.as_advised = recipe.name, recipe.as_advised
        self.environment = installed
        defaults = Settings.model_construct()
        setup = {
            "embedder": defaults.ponder_embedder.removeprefix("local:"),
            "reranker": defaults.ponder_reranker.removeprefix("local:"),
            "leg_depth": LEG_DEPTH,
            "candidates": RERANKED,
            "folder": str(folder),
        }
        self._command = [installed.python, _PROGRAMS / f"{recipe.program}.py", json.dumps(setup)]
        self._log = folder / "errors.log"
        self._stored = False

    def start(self) -> None:
        quiet = {
            "HAYSTACK_TELEMETRY_ENABLED": "False",
            # The start that is timed has the models already, and must not wait on the network.
            "HF_HUB_OFFLINE": str(int(self._stored)),
        }
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                self._command,
                env={**os.environ, **quiet},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
        self._call("load" if self._stored else "create")

    def add(self, batch: Batch) -> float:
        return self._call("add", batch.passages)[1]

    def finish(self) -> float:
        """Its time leaves out saving, though Ponder's includes making each batch durable."""
        seconds = self._call("finish")[1]
        self._call("save")
        self._stored = True
        return seconds

    def search(self, query: str) -> Found:
        return Found(*self._call("search", query))

    def stop(self) -> None:
        self.process.communicate()

    def _call(self, method: str, *arguments: object) -> list[Any]:
        print(json.dumps([method, *arguments]), file=self.process.stdin, flush=True)
        if not (reply := self.process.stdout.readline()):
            sys.exit(f"{self._log.read_text()}\n{self.name} failed in {method}.")
        return json.loads(reply)
