import tracemalloc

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


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"]
)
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
        ("a.docx", b"", "empty"),
        ("a.txt", bytes(range(256)) * 4, "binary"),
        ("a.doc", b"old", "cannot read .doc files. Save it as .docx"),
        ("a.xlsx", b"PK", "corrupt"),
        ("a.docx", b"\xd0\xcf\x11\xe0", "encrypted"),
        ("a.vtt", b"no captions", "not valid WebVTT or SRT"),
        ("a.json", b"{", "not valid JSON"),
        pytest.param("a.json", b"[" * 10**5, "nested deeper", id="deep-json"),
        pytest.param("a.html", b"<div>" * 5000 + b"x", "nested deeper", id="deep-html"),
        ("a.html", b"<script>go()</script>", "no text"),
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


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("“Größe” costs €5 – naïve, œuvre, ação.", "cp1252"),
        ("Die Prüfung für Bäcker ist übermorgen früh.", "cp1252"),
        ("渡轮每天早上七点从港口出发。", "gb18030"),
        ("The gate is 东门 (east).", "gb18030"),
        ("Zoë’s café opens at 9 €.", "gb18030"),
        ("渡轮每天早上七点从港口出发。", "utf-16"),
        ("フェリーは毎朝七時に港を出発します。切符は窓口で買えます。", "shift_jis"),
        ("Паром отправляется из порта каждое утро в семь часов, билеты есть в кассе.", "cp1251"),
    ],
)
def test_older_encodings_are_recognised(text, encoding):
    [document] = read_file("a.txt", text.encode(encoding))
    assert document.text == text


def test_nuls_and_lone_surrogates_cost_only_themselves():
    [plain] = read_file("a.txt", "one\0 \ud83d two".encode(errors="surrogatepass"))
    [line] = read_file("a.jsonl", rb'{"id": 7.0, "text": "one\u0000 \ud83d two"}')
    assert plain.text == line.text == "one \ufffd two"
    assert line.id == "7"


@pytest.mark.parametrize(
    "content",
    [
        'Name,Fee\nAda,"1,5"\nBo,2\n',
        "Name;Fee\r\n\r\nAda;1,5\r\n;\r\nBo;2",
        "Name\tFee\nAda\t1,5\nBo\t2\n",
        "sep=|\nName|Fee\nAda|1,5\nBo|2\n",
        "Fees, by member;\n\nName;Fee\nAda;1,5\nBo;2\n",
    ],
)
def test_rows_keep_their_headers_however_they_were_saved(content):
    [document] = read_file("a.csv", content.encode())
    rows = "| Name: Ada | Fee: 1,5 |\n| Name: Bo | Fee: 2 |"
    assert document.text.removeprefix("Fees, by member\n\n") == rows


def test_a_table_that_grows_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr("ponder_retrieval.reading.limits.MAX_CHARACTERS", 1000)
    [outcome] = read_file("a.csv", b"x" * 100 + b",y\n" + b"a,b\n" * 100)
    assert "over the limit of 1,000 characters" in outcome.error


def test_a_page_loses_its_navigation_and_keeps_its_structure():
    page = b"""<title>Guide | Site</title><nav>Home</nav><script>track()</script>
    <div class="side-menu"><a href="/">Pricing</a></div><h1>Guide</h1>
    <h2>Setup<a class="headerlink">#</a></h2><p>Use a <b>pro</b>xy &amp;
    wait.<p hidden>Gone.<ol><li><p>Open</p><li>Close</ol><pre>a\n  b</pre>
    <table><tr><th>Host<th>Port<tr><td rowspan=2>gate<td>80<tr><td>81</table>
    <footer>Legal</footer>"""
    [document] = read_file("a.html", page)
    assert document.title == "Guide"
    assert document.text == (
        "# Guide\n\n## Setup\n\nUse a proxy & wait.\n\n1. Open\n2. Close\n\n```\na\n  b\n```\n\n"
        "| Host: gate | Port: 80 |\n| Host: gate | Port: 81 |"
    )
    assert [part.section for part in document.outline.parts] == ["Setup"]


def test_json_values_keep_their_names_and_digits():
    [nested] = read_file("a.json", b'{"v": 1.10, "crew": [{"name": "Ada", "tags": ["a", true]}]}')
    assert nested.text == "| v: 1.10 |\n| crew.name: Ada | crew.tags: a, true |"
    [log] = read_file("a.jsonl", b'{"level": "warn"}\n{"level": "info"}')
    assert (log.id, log.text) == ("a.jsonl", "| level: warn |\n| level: info |")


def test_only_a_section_that_cites_works_is_a_reference_list():
    text = "## References\n\nA reference is an alias.\n\n## Bibliography\n\nLind, Tides, 2019."
    [document] = read_file("a.md", text.encode())
    assert [part.reference_list for part in document.outline.parts] == [False, True]


def test_captions_are_read_as_teams_and_youtube_save_them():
    [teams] = read_file("a.vtt", b"WEBVTT\n\nab/3-0\n0:1:2.5 --> 0:1:3.20\n<v Ada>Hi.</v>")
    assert (teams.text, teams.cues.values[0].start_ms) == ("Ada: Hi.", 62500)
    shown = [" \nwe<00:00:00.400><c> ship</c>", "we ship\n ", "we ship\nin<00:00:02.4><c> May</c>"]
    cues = [f"00:00:0{n}.000 --> 00:00:0{n}.900\n{words}" for n, words in enumerate(shown)]
    [rolling] = read_file("a.vtt", "\n\n".join(["WEBVTT", *cues]).encode())
    assert rolling.text == "we ship in May"
    assert [cue.start_ms for cue in rolling.cues.values] == [0, 2000]


@pytest.mark.parametrize(
    ("content", "last_row"),
    [
        ("Name,Fee\nAda,1\n\nPiers\nPier,Depth\nEast,9", "| Pier: East | Depth: 9 |"),
        ("Name,Fee\nAda,1\n\nBo,n/a\nCy,9", "| Name: Cy | Fee: 9 |"),
        ("Name,Fee\nAda,1\n\nBo,12 a month\nCy,9", "| Name: Cy | Fee: 9 |"),
        ("Who,,In,,Out\nA,B,C,D,E\nx,y,1,2,3", "| A: x | B: y | C: 1 | D: 2 | E: 3 |"),
    ],
)
def test_a_row_is_named_by_the_header_of_its_own_table(content, last_row):
    [document] = read_file("a.csv", content.encode())
    assert document.text.split("\n")[-1] == last_row


def test_a_section_is_named_without_its_link_or_anchor():
    [document] = read_file("a.md", b"## [Setup](s.md) {#s}\n### **Proxy**\nSet it.")
    assert [part.section for part in document.outline.parts] == ["Setup > Proxy"]


def test_settings_with_comments_are_kept_as_they_are():
    text = '{\n  // Why it is strict.\n  "url": "http://a/*", /* old */\n}'
    [document] = read_file("tsconfig.json", text.encode())
    assert document.text == text


def test_a_log_loses_its_colour_codes():
    [document] = read_file("ci.log", b"\x1b[1;31mERR_CONN_42\x1b[0m again")
    assert document.text == "ERR_CONN_42 again"


def test_a_text_past_the_limit_is_refused_undecoded(monkeypatch):
    monkeypatch.setattr("ponder_retrieval.reading.limits.MAX_CHARACTERS", 2**20)
    [within] = read_file("a.md", "é".encode() * 2**20)
    content = b"word " * 2**20
    tracemalloc.start()
    [outcome] = read_file("a.md", content)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(within.text) == 2**20
    assert "over the limit" in outcome.error and peak < len(content) / 10
