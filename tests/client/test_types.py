"""What mypy makes of a user's program."""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]

PROGRAM = """
from pathlib import Path
from typing import assert_type

from ponder import AsyncPonder, Ponder, kind_of

ponder = Ponder()
assert_type(ponder.ingest(["notes", Path("a.md")], texts=["a", {"text": "b"}])[0].passages, int)
assert_type(ponder.search("a", mode="hybrid", metadata={"b": 1}).results[0].score, float)
assert_type(ponder.ask("a", collections=["b"]).answer.text, str)
for event in ponder.stream("a"):
    assert_type(event.thinking.text, str)

async def main() -> None:
    async with AsyncPonder() as ponder:
        assert_type((await ponder.ask("a")).answer.text, str)
        async for event in ponder.stream("a", limit=3):
            assert_type(event.sequence, int)

ponder.search("a", mode="fuzzy")  # wrong
ponder.search("a", conversation_id="b")  # wrong
ponder.stream("a", limit="3")  # wrong
ponder.ingest(texts=[{"title": "a"}])  # wrong
ponder.ask("a").answer.txt  # wrong
kind_of(event) == "thought"  # wrong
"""


def test_a_users_program_is_well_typed_and_its_mistakes_are_caught(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    mypy = [sys.executable, "-m", "mypy", "--strict", f"--cache-dir={ROOT / '.cache/mypy'}"]
    said = subprocess.run([*mypy, "program.py"], cwd=tmp_path, capture_output=True, text=True)

    wrong = {
        f"program.py:{n}" for n, line in enumerate(PROGRAM.split("\n"), 1) if "# wrong" in line
    }
    assert set(re.findall(r"(?m)^(\S+): error", said.stdout)) == wrong, said.stdout + said.stderr
