"""`ingest --sync`, `documents`, `collections` and `reindex`."""

import json
import shutil

import pytest

from ponder.conventions.paths import alias_of
from tests.support.providers import Provider


@pytest.fixture
def run(quick_ponder, organisation):
    def run(*arguments, user="ada"):
        return quick_ponder(*arguments, **organisation.command_settings(user))

    return run


@pytest.fixture
def notes(tmp_path):
    for name in ("notes/a/same.md", "notes/b/same.md", "notes-old/kept.md"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(f"Words of {name}.")
    lines = [json.dumps({"id": name, "title": name.title(), "text": "A line."}) for name in "xy"]
    (tmp_path / "notes/lines.jsonl").write_text("\n".join(lines))
    return tmp_path / "notes"


def listed(run, user="ada"):
    printed = run("documents", "list", "--json", user=user).stdout
    return [document["id"] for document in json.loads(printed)["documents"]]


def test_sync_drops_only_what_was_deleted_from_its_folder(run, notes, organisation):
    run("ingest", "notes", "notes-old")
    organisation.ingest([{"id": "sent", "text": "Never a file."}])
    for gone in ("a/same.md", "lines.jsonl", "../notes-old/kept.md"):
        (notes / gone).unlink()
    run("ingest", "notes")
    assert len(listed(run)) == 6

    ended = run("ingest", "notes", "--sync", "--yes")

    assert (ended.returncode, "Dropped 3 documents" in ended.stdout) == (0, True)
    assert listed(run) == [f"{notes}-old/kept.md", f"{notes}/b/same.md", "sent"]


def test_sync_empties_a_folder_only_with_a_yes_and_never_one_that_is_missing(run, notes):
    run("ingest", "notes")
    shutil.rmtree(notes)
    assert run("ingest", "notes", "--sync").returncode == 1
    assert len(listed(run)) == 4
    notes.mkdir()
    refused = run("ingest", "notes", "--sync")
    assert (refused.returncode, len(listed(run))) == (1, 4)
    assert f"3 of the 3 files of {notes}/" in refused.stderr and "--yes" in refused.stderr
    assert run("ingest", "notes", "--sync", "--yes").returncode == 0
    assert listed(run) == []


def test_a_document_of_a_kind_that_cannot_be_read_is_named(run, notes):
    (notes / "minutes.doc").write_bytes(b"\xd0\xcf\x11\xe0")
    ended = run("ingest", "notes")
    assert f"{notes}/minutes.doc: " in ended.stderr
    assert "4 added" in ended.stdout


def test_documents_are_removed_by_id_or_by_file(run, notes):
    run("ingest", "notes")
    assert run("documents", "list").stdout.splitlines()[-1] == "y\tY\t1"

    ended = run("documents", "remove", "notes/a/same.md", "absent", "notes/lines.jsonl")

    assert (ended.returncode, ended.stdout) == (1, "Removed 3 documents from default.\n")
    assert "'absent'" in ended.stderr
    assert listed(run) == [f"{notes}/b/same.md"]
    assert run("documents", "remove", "x", "--purge").stdout == "Purged 1 document from default.\n"


def test_what_is_skipped_is_listed_and_a_sync_drops_it(run, notes, server):
    run("ingest", "notes")
    (notes / ".gitignore").write_text("b/\n")
    (notes / "credentials.json").write_text('{"user": "ada"}')

    ended = run("ingest", "notes", "--exclude", "*.jsonl")

    assert ended.stderr.splitlines()[:4] == [
        f"Skipped: {notes}/b: .gitignore lists it.",
        f"Skipped: {notes}/credentials.json: It holds credentials.",
        f"Skipped: {notes}/lines.jsonl: It is excluded.",
        f"Library: the server at {server.url.removeprefix('http://')}",
    ]
    assert f"{notes}/b/same.md is skipped now, but is indexed from before" in ended.stderr
    assert run("ingest", "notes", "--exclude", "*.jsonl", "--sync").returncode == 0
    assert listed(run) == [f"{notes}/a/same.md", "x", "y"]


def test_a_renamed_folder_leaves_no_twins_and_can_be_removed_whole(run, notes):
    run("ingest", "notes", "notes-old")
    (renamed := notes.rename(notes.with_name("work"))).joinpath("c.md").write_text("New.")

    assert "1 added, 4 moved" in run("ingest", "work").stdout

    files = [f"{renamed}/{name}" for name in ("a/same.md", "b/same.md", "c.md")]
    assert listed(run) == [f"{notes}-old/kept.md", *files, "x", "y"]
    assert run("documents", "remove", "work", user="bo").returncode == 1
    assert run("documents", "remove", "work/").stdout == "Removed 5 documents from default.\n"
    assert run("documents", "remove", "notes").returncode == 1
    assert listed(run) == [f"{notes}-old/kept.md"]


def test_readers_are_given_set_shown_and_cleared(run, notes):
    run("ingest", "notes", "--reader", "user:ada")
    assert listed(run, "bo") == []
    shared = run("readers", "set", "user:bo", "user:ada", "-d", "notes/lines.jsonl")
    assert shared.stdout == "2 documents for user:ada, user:bo.\n"
    assert run("readers", "clear", "-d", "notes/a").returncode == 0
    assert listed(run, "bo") == ["x", "y", alias_of(f"{notes}/a/same.md")]

    assert run("readers", "set", "user:ada").returncode == 0
    assert run("collections", "list", user="bo").stdout == ""
    assert run("readers", "show").stdout.splitlines()[:2] == [
        "default is for user:ada.",
        f"{notes}/b/same.md\tuser:ada",
    ]
    assert "user:NAME or group:NAME" in run("readers", "set", "bo").stderr


def test_collections_are_listed_and_removed(run, notes):
    run("ingest", "notes", "-c", "work")
    run("ingest", "notes/a")
    assert run("collections", "list").stdout == "default\t1\t1\nwork\t4\t4\n"
    assert "admin" in run("collections", "remove", "work").stderr
    assert run("collections", "remove", "work", user="admin").returncode == 0
    assert run("collections", "list").stdout == "default\t1\t1\n"
    assert "no collection named" in run("collections", "remove", "work", user="admin").stderr


def test_reindex_refuses_data_that_is_in_use(quick_ponder, server):
    held = quick_ponder("reindex", PONDER_DATA=str(server.data))
    assert (held.returncode, f"process {server.process.pid}" in held.stderr) == (1, True)
    assert "PONDER_URL is set" in quick_ponder("reindex", PONDER_URL=server.url).stderr


def test_reindex_changes_the_embedder_without_the_files(ponder, notes):
    with Provider() as provider:
        hosted = {name.upper(): value for name, value in provider.settings().items()}
        assert ponder("ingest", "notes", PONDER_EMBEDDER="openai:m", **hosted).returncode == 0
    shutil.rmtree(notes)

    refused = ponder("search", "a line")
    assert refused.returncode == 1
    assert "`ponder reindex`" in refused.stderr and "back to openai:m" in refused.stderr
    assert ponder("reindex").stdout.startswith("Reindexed 4 passages with ")
    assert json.loads(ponder("search", "a line", "--json").stdout)["count"] == 4
