import tracemalloc

import pytest

from ponder_retrieval.reading import read_file


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"]
)
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_encodings_and_line_endings_read_alike(encoding, newline):
    [document] = read_file("/a/Café.MD", f"# Menu{newline}Crème".encode(encoding))
    assert (document.title, document.text) == ("Menu", "# Menu\nCrème")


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
