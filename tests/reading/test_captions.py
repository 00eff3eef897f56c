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


def test_captions_are_read_as_teams_and_youtube_save_them():
    [teams] = read_file("a.vtt", b"WEBVTT\n\nab/3-0\n0:1:2.5 --> 0:1:3.20\n<v Ada>Hi.</v>")
    assert (teams.text, teams.cues.values[0].start_ms) == ("Ada: Hi.", 62500)
    shown = [" \nwe<00:00:00.400><c> ship</c>", "we ship\n ", "we ship\nin<00:00:02.4><c> May</c>"]
    cues = [f"00:00:0{n}.000 --> 00:00:0{n}.900\n{words}" for n, words in enumerate(shown)]
    [rolling] = read_file("a.vtt", "\n\n".join(["WEBVTT", *cues]).encode())
    assert rolling.text == "we ship in May"
    assert [cue.start_ms for cue in rolling.cues.values] == [0, 2000]
