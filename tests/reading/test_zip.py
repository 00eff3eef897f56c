import tracemalloc
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ponder.codec import word_for
from ponder.v1.documents_pb2 import Document
from ponder.v1.retrieval_pb2 import IngestStatus
from ponder_retrieval.reading import read_file
from tests.support.containers import zipped

NOTION = "0123456789abcdef" * 2


def read(content):
    """By name inside the archive, each document's text, or its status and the reason."""
    return {
        each.id.removeprefix("a.zip#"): each.text
        if isinstance(each, Document)
        else (word_for(IngestStatus, each.status), each.error)
        for each in read_file("a.zip", content)
    }


def test_a_notion_export_gives_its_pages_and_each_database_once():
    part = {
        f"Leave {NOTION}.md": "# Leave\n\nThirty days.",
        f"Team/Tasks {NOTION}.csv": "Task,Days\nPaint,2",
        f"Team/Tasks {NOTION}_all.csv": "Task,Days\nPaint,2\nSand,1",
    }
    page, table = read_file("a.zip", zipped({"Export-Part-1.zip": zipped(part)}))
    assert (page.id, page.source) == (f"a.zip#Export-Part-1.zip#Leave {NOTION}.md", "a.zip")
    assert (page.title, table.title) == ("Leave", "Tasks")
    assert table.text == "| Task: Paint | Days: 2 |\n| Task: Sand | Days: 1 |"


def test_a_site_gives_its_pages_without_what_dresses_them():
    files = {"S/index.html": "<p>Hi", "S/styles/site.css": "p {}", "S/images/icons/a.gif": "GIF"}
    assert read(zipped(files)) == {"S/index.html": "Hi"}


def test_what_a_folder_would_skip_is_skipped():
    files = {
        "app/notes.md": "Kept.",
        "app/.gitignore": "drafts/",
        "app/drafts/pay.md": "Not yet.",
        "app/.env": "KEY=1",
        "app/config.yml": "password: tr0ub4dor",
        "app/credentials.json": "{}",
        "app/node_modules/x/readme.md": "Theirs.",
        "__MACOSX/app/._notes.md": "\0\5",
        "app/old.doc": "Old.",
    }
    assert read(zipped(files)) == {
        "app/notes.md": "Kept.",
        "app/drafts/": ("skipped", ".gitignore lists it."),
        "app/config.yml": ("skipped", "It holds credentials."),
        "app/credentials.json": ("skipped", "It holds credentials."),
        "app/old.doc": ("skipped", "Ponder cannot read .doc files. Save it as .docx or .pdf."),
    }


def test_a_broken_file_costs_only_itself():
    content = zipped({"a.txt": "First.", "b.docx": "PK", "c.txt": "Third."}, zipfile.ZIP_STORED)
    found = read(content.replace(b"First.", b"Fir5t."))
    assert found["a.txt"] == ("failed", "It is corrupt in its archive. Pack it again.")
    assert "not really a .docx file" in found["b.docx"][1]
    assert found["c.txt"] == "Third."


def test_an_encrypted_file_says_so():
    content = bytearray(zipped({"a.txt": "Secret."}))
    content[content.index(b"PK\1\2") + 8] |= 1
    assert read(bytes(content))["a.txt"][1].startswith("It is encrypted.")


def test_names_are_read_as_their_system_wrote_them():
    from_a_mac = zipped({"Zoe!.txt": "One."}).replace(b"Zoe!", "Zoë".encode())
    assert list(read(from_a_mac)) == ["Zoë.txt"]
    alike = zipped({"notes\\a.txt": "One.", "../notes/a.txt": "Two."})
    assert read(alike) == {"notes/a.txt": "One.", "notes/a (2).txt": "Two."}


def nested(depth):
    return zipped({"in.zip": nested(depth - 1)} if depth else {"a.txt": "Deep."})


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (zipped({"a.txt": " " * 2**24}), "Unpacked, it is over the limit of 4 MiB"),
        (zipped({f"{n}.zip": zipped({"a.txt": " " * 2**20}) for n in range(99)}), "limit of 4 MiB"),
        (zipped({"a.txt": " " * 2**20}, zipfile.ZIP_BZIP2), "not packed with Deflate"),
        (nested(9), "over 8 deep"),
        (zipped({"a.gif": "GIF"}), "holds no file that Ponder reads"),
        (b"PK", "corrupt"),
    ],
    ids=["large", "many", "bzip2", "deep", "nothing", "broken"],
)
def test_an_archive_that_cannot_be_read_is_refused_cheaply(content, reason, monkeypatch):
    monkeypatch.setattr("ponder_retrieval.reading.limits.MAX_UNPACKED_BYTES", 2**22)
    read(nested(0))  # Loads the readers.
    tracemalloc.start()
    [outcome] = read_file("a.zip", content)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert reason in outcome.error and peak < 2**24


NAMES = st.lists(st.sampled_from(["a", "é", "/", "\\", "#", " (2)", "b.zip#"]), max_size=4)


@settings(max_examples=50)
@given(st.lists(NAMES.map("".join), min_size=1, max_size=6, unique=True))
def test_every_file_becomes_one_document_with_its_own_original(stems):
    files = {f"{stem}x.txt": f"Number {at}." for at, stem in enumerate(stems)}
    originals = {}
    found = list(read_file("a.zip", zipped(files), originals=originals))
    assert [document.text for document in found] == list(files.values())
    assert [originals[document.id].decode() for document in found] == list(files.values())


def test_a_confluence_attachment_with_no_extension_is_reported():
    found = read(zipped({"S/index.html": "<p>Hi", "S/attachments/12/34": "Words."}))
    assert "extensionless" in found["S/attachments/12/34"][1]
