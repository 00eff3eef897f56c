"""How soon a change in a watched folder can be searched.

Starts `ponder serve` on an empty library, and adds a folder of short notes with the command.
It then edits, renames and deletes a note in turn, and searches every 50 ms until that shows.
Each time runs from the write to that reply. Every sync walks the whole folder, so its size counts.
"""

import argparse
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from ponder import Ponder
from tests.support.processes import environment

PONDER = [sys.executable, "-m", "ponder_cli"]
PATIENCE_SECONDS = 120


def seconds_until(ponder: Ponder, word: str, names: list[str]) -> float:
    began = time.monotonic()
    while [Path(p.source).name for p in ponder.search(word, mode="keyword").results] != names:
        assert time.monotonic() < began + PATIENCE_SECONDS, f"{word} was never in just {names}"
        time.sleep(0.05)
    return time.monotonic() - began


def measure(ponder: Ponder, notes: list[Path]) -> dict[str, list[float]]:
    times: dict[str, list[float]] = {"edit": [], "rename": [], "delete": []}
    for note in notes:
        word, renamed = f"zebra{note.stem}", note.with_stem(f"{note.stem}-renamed")
        note.write_text(f"The keeper has fed {word}.")
        times["edit"].append(seconds_until(ponder, word, [note.name]))
        note.rename(renamed)
        times["rename"].append(seconds_until(ponder, word, [renamed.name]))
        renamed.unlink()
        times["delete"].append(seconds_until(ponder, word, []))
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=1000)
    parser.add_argument("--changes", type=int, default=10, help="of each kind")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, settings = Path(scratch, "notes"), environment(Path(scratch, "data"))
        notes = [folder / f"box{n % 50}" / f"{n}.md" for n in range(arguments.files)]
        for note in notes:
            note.parent.mkdir(parents=True, exist_ok=True)
            note.write_text(f"Note {note.stem} is about the weather.")
        serve = [*PONDER, "serve", "--port", "0"]
        with subprocess.Popen(serve, env=settings, cwd=scratch, stdout=subprocess.PIPE) as server:
            try:
                url = re.search(r"http\S+", server.stdout.readline().decode())[0]
                add = [*PONDER, "sources", "add", folder]
                subprocess.run(add, env=settings, cwd=scratch, check=True)
                with Ponder(url, "") as ponder:
                    times = measure(ponder, notes[: arguments.changes])
            finally:
                server.terminate()
    for change, taken in times.items():
        print(f"{change:<7} median {statistics.median(taken):.2f} s, longest {max(taken):.2f} s")


if __name__ == "__main__":
    main()
