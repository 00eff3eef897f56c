"""The examples of the README and docs/, run as they are written."""

import re
import shutil

import pytest

from ponder import Ponder
from tests.manual.desk import Desk
from tests.manual.pages import PAGES, Page, page_named
from tests.support.processes import PONDER, Process, environment

STARTS_A_SERVER = re.compile(r"ponder serve|make run")
# Invented, and numbered as the hymn that docs/asking.md asks for.
VERSES = [
    {"text": f"Verse {n} of a hymn.", "metadata": {"mandala": 10, "hymn": 129, "verse": n}}
    for n in range(1, 8)
]


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    """Beside a server with no keys, which holds all that the examples take for granted."""
    desk = Desk(tmp_path_factory.mktemp("desk"))
    url = desk.localised("http://127.0.0.1:8080")
    addresses = {
        "PONDER_GATEWAY_ADDR": desk.localised("127.0.0.1:8080"),
        "PONDER_ORCHESTRATION_ADDR": desk.localised("127.0.0.1:7001"),
        "PONDER_RETRIEVAL_ADDR": desk.localised("127.0.0.1:7003"),
    }
    (desk.folder / ".env").write_text(f"PONDER_URL={url}\n")
    write_a_labelled_set(desk.folder / "my-set")
    with Process([*PONDER, "serve"], desk.folder, environment(desk.data, **addresses)) as server:
        server.wait_for_output("is ready at")
        with Ponder(url) as ponder:
            ponder.ingest(desk.folder / "examples")
            ponder.ingest(texts=VERSES, collection="rigveda")
        yield desk


def write_a_labelled_set(folder):
    shutil.copytree(folder.parent / "examples/notes", folder / "docs")
    (line,) = (block.text for block in page_named("asking.md").blocks if block.language == "json")
    (folder / "questions.jsonl").write_text(line)


@pytest.mark.parametrize("page", [p for p in PAGES if any(b.runs for b in p.blocks)], ids=str)
def test_a_pages_examples_do_what_it_shows(page, desk, tmp_path_factory):
    for block in page.blocks:
        if block.runs:
            apart = block.language != "python" and STARTS_A_SERVER.search(block.text)
            (Desk(tmp_path_factory.mktemp("desk")) if apart else desk).run(block)


@pytest.mark.parametrize(
    ("markdown", "complaint"),
    [
        ("```sh\nfalse | true\ntrue\n```", "Exit status 1"),
        ("```sh\ncurl localhost:8080/api/nothing\n```", "Exit status 22"),
        ("```console\n$ echo a\n$ echo b\na\n```", "'a' was not printed"),
        ("```python\nprint(1 + 1)  # → 3\n```", "'3' was not printed"),
        ("<!-- until: ready -->\n```sh\ntrue\n```", "it should go on"),
    ],
)
def test_a_broken_example_fails(desk, tmp_path, markdown, complaint):
    (tmp_path / "broken.md").write_text(markdown)
    with pytest.raises(AssertionError, match=complaint):
        desk.run(*Page(tmp_path / "broken.md").blocks)
