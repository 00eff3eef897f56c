"""Sources on a running server, through the Python client and the command."""

import json

from ponder import Ponder
from tests.support import places
from tests.support.processes import run_ponder
from tests.support.waiting import wait_until

FACTS = {
    "Who keeps the lighthouse?": "The lighthouse is kept by {}.",
    "Who drives the night bus?": "The night bus is driven by {}.",
    "Who tunes the town organ?": "The town organ is tuned by {}.",
}


def test_a_folder_a_repository_and_a_bucket_give_the_new_answer_unaided(organisation, tmp_path):
    server, allowed = organisation.server, organisation.folder_for_sources
    with (
        places.Storage("s3", tmp_path, server.source_host) as storage,
        Ponder(server.url, organisation.key("admin")) as ponder,
    ):
        every = [places.Folder(allowed / "notes"), places.Repository(allowed / "book")]
        every.append(storage.place("pail"))
        for place, fact, pace in zip(every, FACTS.values(), (3600, 1, 1), strict=True):
            place.put({"fact.md": fact.format("Ilse Varga")})
            assert ponder.add_source(**place.given, interval_seconds=pace).documents == 1

        def facts_with(name):
            return len(ponder.search(name, mode="keyword").results)

        assert facts_with("Varga") == 3
        for place, fact in zip(every, FACTS.values(), strict=True):
            place.put({"fact.md": fact.format("Omar Reyes")})
        wait_until(lambda: facts_with("Reyes") == 3, "the syncs")
        for source in ponder.list_sources():
            ponder.update_source(source.id, interval_seconds=3600)
        answers = [ponder.ask(question).answer for question in FACTS]
        assert all("Omar Reyes" in each.text and "Varga" not in each.text for each in answers)
        assert [each.citations[0].url for each in answers] == ["", "", "s3://pail/docs/fact.md"]
        assert [ponder.remove_source(each.id) for each in ponder.list_sources()] == [1, 1, 1]


def test_the_command_says_what_it_did_and_what_it_held_back(organisation, tmp_path):
    folder = places.Folder(organisation.folder_for_sources)
    folder.put({"a.md": "A fox.", "b.md": "A hen.", "bad.pdf": "No PDF", "old.doc": "Old"})

    def run(*arguments):
        settings = organisation.command_settings("admin")
        return run_ponder(tmp_path / "data", "sources", *arguments, **settings)

    added = run("add", f"{folder.path}/", "--reader", "group:blue")
    assert added.stdout == f"Indexed 2 documents of {folder.path} in default: 2 files added.\n"
    assert "Failed: bad.pdf: " in added.stderr
    assert "Skipped: old.doc: " in added.stderr
    assert added.returncode == 1

    folder.put({"a.md": None, "b.md": None})
    assert "--drop-missing" in run("sync").stderr
    removed = run("remove", folder.path, "--keep-documents", "--json")
    assert json.loads(removed.stdout) == {"documents": 2, "kept": True}
