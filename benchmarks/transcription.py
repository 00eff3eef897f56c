"""Measures transcription beside faster-whisper, and its memory as a recording grows.

    python -m benchmarks.transcription [--model REPO]... [--recordings FOLDER] [--only PART]

Each system runs as a whole process, so Ponder's time is that of `ponder ingest`, with its start and
its indexing. faster-whisper gets the same int8 weights, and is asked for words' times too. Without
a folder of recordings, each with its words in a `.txt` beside it, a meeting is synthesised and
given some noise. Memory is the peak of `ponder ingest` with the tiny model, on that meeting
repeated. `--only questions` times answers during a transcription.

Word errors are counted after Whisper's English normalising. The real speech in the manual is the
first eight clips of LJSpeech, and pyannote.audio's sample of a telephone call.
"""

import argparse
import asyncio
import json
import shutil
import subprocess
import sys
import time
from contextlib import aclosing, closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import jiwer
import numpy as np
from whisper_normalizer.english import EnglishTextNormalizer

from benchmarks.peers.environments import CHECKOUT, without_torch
from ponder.conventions.recordings import is_recording
from ponder.models import Models
from ponder.models.checkpoint import Checkpoint
from ponder.models.queue import worker_count
from ponder.settings import Settings
from ponder.speech.sound import Sound
from ponder_retrieval.catalogue.sqlite import SqliteCatalogue
from tests.support.processes import PONDER, Server, environment
from tests.support.speech import RATE, encoded, spoken

PEER = ["faster-whisper==1.2.1", "ctranslate2==4.9.5"]
SMALLEST = "openai/whisper-tiny"
_NOISE_DECIBELS = -15
_QUESTIONS = [
    "How do I cancel a run?",
    "Which model embeds passages?",
    "Who may erase an organisation?",
    "What does the gateway do?",
]
_WATCHER = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)"""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def measured(command: list, **options) -> tuple[Cost, str]:
    """From a small process, since Linux counts a parent's peak memory as its child's too."""
    began = time.monotonic()
    ran = subprocess.run(
        [sys.executable, "-c", _WATCHER, *command], stdout=subprocess.PIPE, check=True, **options
    )
    printed, _, used = ran.stdout.decode().strip().rpartition("\n")
    return Cost(time.monotonic() - began, *map(float, used.split())), printed


def by_ponder(model: str, files: list[Path]) -> tuple[Cost, list[str]]:
    async def texts(data: Path) -> list[str]:
        with closing(SqliteCatalogue(data / "library" / "catalogue.db", 60)) as catalogue:
            [name] = await catalogue.organisations()
            return [(await catalogue.document(name, "default", str(f))).text for f in files]

    with TemporaryDirectory() as folder:
        settings = environment(data := Path(folder), PONDER_TRANSCRIBER=f"local:{model}")
        cost, _ = measured([*PONDER, "ingest", *files], env=settings, cwd=folder)
        return cost, asyncio.run(texts(data))


def by_peer(model: str, files: list[Path], way: str) -> tuple[Cost, list[str]]:
    python = without_torch(CHECKOUT / ".cache" / "peers", "faster-whisper", PEER).python
    prepared = Checkpoint(_settings(model), "ponder_transcriber").folder
    program = CHECKOUT / "benchmarks" / "peers" / "programs" / "with_faster_whisper.py"
    with TemporaryDirectory() as folder:
        shutil.copytree(next(prepared.glob("*.ct2")), folder, dirs_exist_ok=True)
        shutil.copy(prepared / "tokenizer.json", folder)
        bands = json.loads((prepared / "config.json").read_bytes())["num_mel_bins"]
        Path(folder, "preprocessor_config.json").write_text(json.dumps({"feature_size": bands}))
        cost, printed = measured([python, "-I", program, folder, str(worker_count()), way, *files])
    return cost, json.loads(printed)


def compare(models: list[str], files: list[Path], ways: list[str]) -> None:
    plain, length = EnglishTextNormalizer(), sum(map(_seconds_of, files))
    said = [plain(file.with_suffix(".txt").read_text()) for file in files]
    print(f"\n{length:.0f} s and {len(' '.join(said).split())} words, on {worker_count()} cores\n")
    print("| Model | System | Times real time | Ponder's time | Its CPU time | Word errors | MiB |")
    print("| --- " * 7 + "|")
    for model in models:
        asyncio.run(_prepare(model))
        runs = {"Ponder": by_ponder(model, files)}
        for way in ways:
            runs[f"faster-whisper, {way}"] = by_peer(model, files, way)
        own = runs["Ponder"][0]
        for system, (cost, heard) in runs.items():
            ratios = f"{own.seconds / cost.seconds:.2f} | {own.cpu_seconds / cost.cpu_seconds:.2f}"
            errors = jiwer.wer(said, list(map(plain, heard)))
            speed = f"{length / cost.seconds:.1f} ({length / cost.cpu_seconds:.1f} a CPU)"
            print(
                f"| {model} | {system} | {speed} | {ratios} | {errors:.1%} | {cost.megabytes:.0f} |"
            )


def memory(samples: np.ndarray, folder: Path, lengths: list[int]) -> None:
    asyncio.run(_prepare(SMALLEST))
    print("\n| Minutes | Peak MiB | Of the first | Words |\n" + "| --- " * 4 + "|")
    first = None
    for minutes in lengths:
        file = folder / f"{minutes}.wav"
        file.write_bytes(encoded(samples, times=round(minutes * 60 * RATE / len(samples))))
        cost, [text] = by_ponder(SMALLEST, [file])
        first = first or cost.megabytes
        peak = f"{cost.megabytes:.0f} | {cost.megabytes / first:.2f}"
        print(f"| {_seconds_of(file) / 60:.0f} | {peak} | {len(text.split()):,} |")


def questions(model: str, samples: np.ndarray) -> None:
    """The same questions, alone and then while a long recording is being transcribed."""
    with (
        TemporaryDirectory() as folder,
        Server(Path(folder, "data"), PONDER_TRANSCRIBER=f"local:{model}") as server,
    ):
        http = server.ready().http()
        manual = [("files", (page.name, page.read_bytes())) for page in CHECKOUT.glob("docs/a*.md")]
        http.post("/api/documents", files=manual).raise_for_status()

        def seconds() -> list[float]:
            taken = []
            for question in _QUESTIONS:
                time.sleep(1)
                began = time.monotonic()
                http.post("/api/chat", json={"query": question}).raise_for_status()
                taken.append(time.monotonic() - began)
            return taken

        alone = seconds()
        upload = {"files": ("long.wav", encoded(samples, times=4))}
        job = http.post("/api/documents?collection=calls&background=true", files=upload).json()
        while not http.get(f"/api/jobs/{job['id']}").json()["files"][0].get("transcribedMs"):
            time.sleep(0.5)
        beside = seconds()
    print(
        f"\nAnswers take {sum(beside) / sum(alone):.2f} times as long during a transcription,",
        end=" ",
    )
    print(f"and at most {max(np.subtract(beside, alone)):.1f} s more.")


def meeting_in(folder: Path) -> np.ndarray:
    script = Path(__file__).with_name("spoken_meeting.txt").read_text().splitlines()
    lines = [tuple(line.split(": ", 1)) for line in script]
    clean = spoken(lines, pause=0.5).samples
    noise = np.random.default_rng(0).normal(
        0, clean.std() * 10 ** (_NOISE_DECIBELS / 20), len(clean)
    )
    (folder / "meeting.mp3").write_bytes(
        encoded(noisy := (clean + noise).astype(np.float32), "mp3")
    )
    (folder / "meeting.txt").write_text(" ".join(text for _, text in lines))
    return noisy


def _settings(model: str) -> Settings:
    return Settings(ponder_transcriber=f"local:{model}")


async def _prepare(model: str) -> None:
    async with aclosing(Models(_settings(model))) as models:
        await models.embedder(), await models.reranker(), await models.transcriber()


def _seconds_of(file: Path) -> float:
    with file.open("rb") as opened, Sound(opened) as sound:
        return sound.duration_ms / 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--model", action="append", help="Without one, Ponder's default.")
    parser.add_argument("--recordings", type=Path)
    parser.add_argument("--only", choices=["ponder", "speed", "questions", "memory"])
    parser.add_argument("--minutes", type=int, nargs="+", default=[10, 120])
    parser.add_argument("--fastest", action="store_true", help="Also its batched pipeline.")
    given = parser.parse_args()
    default = Settings.model_fields["ponder_transcriber"].default.removeprefix("local:")
    with TemporaryDirectory() as folder:
        samples = meeting_in(scratch := Path(folder))
        found = (given.recordings or scratch).resolve().iterdir()
        models = given.model or [default]
        if given.only in (None, "ponder", "speed"):
            files = sorted(file for file in found if is_recording(file.name))
            ways = [] if given.only == "ponder" else ["plain", *["fastest"] * given.fastest]
            compare(models, files, ways)
        if given.only == "questions":
            questions(models[0], samples)
        if given.only in (None, "memory"):
            memory(samples, scratch, given.minutes)


if __name__ == "__main__":
    main()
