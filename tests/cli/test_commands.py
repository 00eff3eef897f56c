import asyncio
import json
import os
import pty
import re
import signal
import socket
import subprocess
import sys
from contextlib import suppress

import pytest

from ponder.client import connect
from ponder.codec.layout import members, words
from ponder.v1.search_pb2 import Question, SearchMode
from ponder_cli import main, options
from ponder_cli.commands.ask import follow
from ponder_cli.terminal.thinking_view import ThinkingView
from tests.support.processes import PONDER, environment
from tests.support.town import DOCUMENTS, QUESTION
from tests.support.waiting import PATIENCE_SECONDS


def on_a_terminal(folder, *arguments, **settings):
    """All that the command writes to a terminal."""
    ours, theirs = pty.openpty()
    env = environment(folder / ".data", TERM="xterm-256color", COLUMNS=100, **settings)
    with subprocess.Popen([*PONDER, *arguments], env=env, cwd=folder, stdout=theirs, stderr=theirs):
        os.close(theirs)
        written = b""
        with suppress(OSError), os.fdopen(ours, "rb", buffering=0) as terminal:
            while chunk := terminal.read(4096):
                written += chunk
    return written.decode()


@pytest.mark.parametrize("command", [[], ["ask"]])
def test_help_loads_nothing_heavy(command):
    ended = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "ponder_cli", *command, "--help"],
        capture_output=True,
        text=True,
        check=True,
    )
    loaded = {line.split("|")[-1].strip().split(".")[0] for line in ended.stderr.splitlines()}
    heavy = {"grpc", "numpy", "onnxruntime", "tokenizers", "huggingface_hub", "openai", "pydantic"}
    assert ended.stdout.startswith("Usage: ponder")
    assert "click" in loaded
    assert not loaded & heavy


def test_the_flags_keep_up_with_the_protos():
    fields = set(members(Question.DESCRIPTOR)) - {"query", "conversationId", "history"}
    assert fields <= {option.name for option in main.ask.params}
    assert set(options.MODES) == set(words(SearchMode.DESCRIPTOR).values())


def test_ingest_keeps_the_rest_and_names_each_failure(quick_ponder, organisation, tmp_path):
    notes = tmp_path / "notes"
    for name in ("a/same.MD", "b/same.MD", ".git/hidden.md", "picture.gif", "old.doc"):
        (notes / name).parent.mkdir(parents=True, exist_ok=True)
        (notes / name).write_text(f"Words of {name}.")
    (notes / "a/loop").symlink_to(notes)
    (notes / "empty.txt").touch()
    (notes / "lines.jsonl").write_text('{"_id": "one", "text": "A line."}\n{broken\n')
    settings = organisation.command_settings()

    ended = quick_ponder("ingest", "notes", "notes/a", "gone.md", "-c", "mine", **settings)

    assert ended.returncode == 1
    assert ended.stdout == "Indexed 3 documents (3 passages) in mine: 3 added, 3 failed.\n"
    for said in ("gone.md: No such file", "empty.txt: It is empty", "Line 2", "Passed over 1 file"):
        assert said in ended.stderr
    assert "old.doc: Ponder cannot read .doc files" in ended.stderr
    with organisation.http() as http:
        listed = http.get("/api/documents?collection=mine").json()["documents"]
    assert [d["id"] for d in listed] == [f"{notes}/a/same.MD", f"{notes}/b/same.MD", "one"]
    again = quick_ponder("ingest", "notes/b", "-c", "mine", **settings)
    assert (again.returncode, "1 unchanged" in again.stdout) == (0, True)

    (notes / "b/logo.png").write_text("?")
    among, named = (
        quick_ponder("ingest", path, "-c", "mine", **settings)
        for path in ("notes/b", "notes/b/logo.png")
    )
    assert (among.returncode, "1 skipped" in among.stdout) == (0, True)
    assert (named.returncode, "logo.png: It is corrupt" in named.stderr) == (1, True)


def test_ingest_sends_many_files_in_batches_behind_a_bar(organisation, tmp_path):
    for number in range(130):
        (tmp_path / f"{number}.txt").write_text(f"Note {number}.")
    written = on_a_terminal(tmp_path, "ingest", ".", **organisation.command_settings())
    assert "Indexing" in written
    assert "130 added" in written


def test_ask_keeps_thinking_and_answer_apart_in_a_pipe(ponder, in_town):
    ended = ponder("ask", QUESTION, **in_town)

    assert ended.returncode == 0
    assert "Plan" in ended.stderr and "Search 1" in ended.stderr
    assert "Search 1" not in ended.stdout
    assert "[1] Larkspur Bridge" in ended.stdout and "Tromsø" in ended.stdout
    assert "\x1b" not in ended.stdout + ended.stderr


def test_ask_does_not_repeat_a_quote_under_its_source(quick_ponder, organisation):
    text = "The [ferry](https://example.com/f) leaves at noon."
    organisation.ingest([{"title": "Ferry", "text": text}])
    ended = quick_ponder("ask", "When does the ferry leave?", **organisation.command_settings())
    assert ended.stdout.count("leaves at noon") == 1 and "[1] Ferry" in ended.stdout


def test_a_refusal_names_the_collections_that_were_not_searched(quick_ponder, organisation):
    organisation.ingest([{"text": "The ferry leaves at noon."}], "boats")
    organisation.ingest([{"text": "Rye bread keeps well."}])
    asked, settings = ("ask", "When does the ferry leave?"), organisation.command_settings()
    assert "-c '*' to search boats too" in quick_ponder(*asked, **settings).stderr
    assert "boats" not in quick_ponder(*asked, "-c", "default", **settings).stderr


def test_ask_prints_the_run_as_json(quick_ponder, in_town):
    ended = quick_ponder("ask", *QUESTION.split(), "--json", "--max-iterations", 1, **in_town)
    run = json.loads(ended.stdout)
    assert (run["query"], run["status"], run["agentic"]["iterations"]) == (QUESTION, "completed", 1)


def test_search_takes_filters(quick_ponder, in_town):
    flags = ["--mode", "hybrid", "--metadata", "kind=place", "--metadata", "year=1931"]
    result = json.loads(quick_ponder("search", "founded", *flags, "--json", **in_town).stdout)
    assert [passage["documentId"] for passage in result["results"]] == ["bridge"]

    listed = quick_ponder("search", "bread", "--document-id", "bakery", **in_town)
    assert DOCUMENTS[2]["text"] in listed.stdout
    assert "Nothing matched" in quick_ponder("search", "a", "--recording-id", "x", **in_town).stderr


@pytest.mark.parametrize("command", ["ask", "search"])
def test_a_documents_markup_and_escapes_stay_text(organisation, tmp_path, command):
    text = "The lamp is lit by the <wick> in [bold]March[/bold] :smile: \x1b]0;title\x07 each year."
    organisation.ingest([{"title": "[red]Lamp\x1b[2J", "text": text}])

    settings = organisation.command_settings()
    written = on_a_terminal(tmp_path, command, "When is the lamp lit?", **settings)

    shown = re.sub(r"\x1b\[[0-9;]*m", "", written)
    assert "<wick> in [bold]March[/bold] :smile:" in shown
    assert "[red]Lamp" in shown
    assert "\x1b]" not in written and "\x1b[2J" not in written


async def test_ctrl_c_cancels_the_run_and_still_shows_its_ending(in_town):
    async with connect(in_town["PONDER_URL"], in_town["PONDER_API_KEY"]) as client:
        cancelled, cancel_run = asyncio.Event(), client.cancel_run
        watch_run = client.watch_run

        async def note_cancel(run_id):
            await cancel_run(run_id)
            cancelled.set()

        async def press_then_watch(run_id):
            signal.raise_signal(signal.SIGINT)
            await asyncio.wait_for(cancelled.wait(), PATIENCE_SECONDS)
            async for event in watch_run(run_id):
                yield event

        client.cancel_run, client.watch_run = note_cancel, press_then_watch
        before = signal.getsignal(signal.SIGINT)
        run = await follow(client, Question(query=QUESTION), ThinkingView(shown=False))

    assert cancelled.is_set()
    assert run.HasField("answer")
    assert signal.getsignal(signal.SIGINT) is before


@pytest.mark.parametrize(
    ("arguments", "settings", "hint"),
    [
        (["ask", " "], {}, "query is blank"),
        (["ask", "why " * 600], {}, "Shorten it"),
        (["search", "a", "--mode", "fast"], {}, "'keyword'"),
        (["search", "a", "--limit", "101"], {}, "from 1 to 100"),
        (["search", "a", "--threshold", "nan"], {}, "threshold"),
        (["search", "a", "--metadata", "team"], {}, "KEY=VALUE"),
        (["search", "a", "-c", "nowhere"], {}, "nowhere"),
        (["ingest", "."], {}, "no file that Ponder reads"),
        (["ingest", ".", "-c", "a/b"], {}, "not a valid name"),
        (["ask", "a"], {"MAX_SUBQUERIES": "lots"}, "MAX_SUBQUERIES"),
        (["ask", "a"], {"PONDER_API_KEY": ""}, "PONDER_API_KEY"),
        (["eval", "."], {}, "BEIR layout"),
    ],
)
def test_bad_input_gets_one_message(quick_ponder, in_town, arguments, settings, hint):
    ended = quick_ponder(*arguments, **in_town | settings)
    assert ended.returncode in (1, 2)
    assert (ended.stdout, ended.stderr.count("Error: ")) == ("", 1)
    assert hint in ended.stderr


def test_a_server_that_is_not_there_is_named(quick_ponder):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))  # but not listening
        url = f"http://127.0.0.1:{reserved.getsockname()[1]}"
        ended = quick_ponder("search", "a", PONDER_URL=url)
    assert ended.returncode == 1
    assert f"Cannot reach Ponder at {url}" in ended.stderr


def test_a_port_in_use_is_named(ponder):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        ended = ponder("serve", "--port", port := taken.getsockname()[1])
    assert ended.returncode == 1
    assert f"{port}: the port is already in use" in " ".join(ended.stderr.split())
    assert "--port" in ended.stderr


def test_an_empty_index_says_what_to_do_first(ponder):
    ended = ponder("ask", "Why?")
    assert ended.returncode == 1
    assert "ponder ingest" in ended.stderr


def test_models_pull_makes_the_models_work_offline(ponder, quick_ponder):
    assert quick_ponder("models", "pull").returncode == 0
    assert "ready for use offline" in ponder("models", "pull", HF_HUB_OFFLINE=1).stdout


@pytest.mark.parametrize("command", [["models", "pull"], ["ask", "Why?"]])
def test_a_model_that_cannot_be_downloaded_is_named(ponder, tmp_path, command):
    offline = {"HF_HUB_OFFLINE": 1, "HF_HUB_CACHE": tmp_path, "PONDER_MODEL_CACHE": tmp_path}
    ended = ponder(*command, **offline)
    assert ended.returncode == 1
    assert "all-MiniLM-L6-v2" in ended.stderr and "PONDER_EMBEDDER" in ended.stderr
