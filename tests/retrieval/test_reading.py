import pytest

from ponder.v1.documents_pb2 import SOURCE_TYPE_TRANSCRIPT
from ponder_retrieval.reading import read_file

VTT = """WEBVTT

00:00:01.000 --> 00:00:02.500
Ada Lind: The launch is

00:00:02.500 --> 00:00:04.000
Ada Lind: on Friday.

00:01:05.000 --> 00:01:06.000
<v Bo Ek>Q&amp;A comes after.
"""
SRT = """1
00:00:01,000 --> 00:00:02,000
Note: it is
late.

2
00:00:02,000 --> 00:00:03,000
Go.
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_encodings_and_line_endings_read_alike(encoding, newline):
    [document] = read_file("/a/Café.MD", f"# Menu{newline}Crème".encode(encoding))
    assert (document.title, document.text) == ("Menu", "# Menu\nCrème")


def test_a_bad_line_is_named_and_the_rest_are_kept():
    content = b'{"_id": 7, "text": "one"}\n\n{"text": \n["list"]\n{"text": "two", "extra": 1}'
    first, broken, listed, last = read_file("/a.jsonl", content)
    assert (first.id, last.id) == ("7", "/a.jsonl#5")
    assert broken.error.startswith("Line 3 is not valid JSON")
    assert listed.error.startswith("Line 4: It must be an object")


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.txt", b" \n", "empty"),
        ("a.txt", b"caf\xe9", "not UTF-8"),
        ("a.pdf", b"%PDF", "cannot read .pdf"),
        ("a.vtt", b"no captions", "not a valid .vtt"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(name, content, reason):
    [outcome] = read_file(name, content)
    assert reason in outcome.error


def test_captions_become_turns_with_times():
    [document] = read_file("/calls/launch.vtt", VTT.encode())
    assert document.text == "Ada Lind: The launch is on Friday.\n\nBo Ek: Q&A comes after."
    assert (document.source_type, document.recording_id) == (SOURCE_TYPE_TRANSCRIPT, "launch")
    cues = [(document.text[c.start :][:5], c.start_ms, c.speaker) for c in document.cues.values]
    assert cues == [
        ("Ada L", 1000, "Ada Lind"),
        ("on Fr", 2500, "Ada Lind"),
        ("Bo Ek", 65000, "Bo Ek"),
    ]


def test_a_colon_in_speech_is_no_speaker():
    [document] = read_file("talk.srt", SRT.encode())
    assert document.text == "Note: it is late. Go."
    assert not any(cue.speaker for cue in document.cues.values)
