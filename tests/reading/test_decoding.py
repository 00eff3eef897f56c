import random
import tracemalloc
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ponder_retrieval.reading import read_file
from ponder_retrieval.reading.decoding import decode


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
        ("The fee is £500 a month.", "cp1252"),
        ("Proszę o zwrot książki.", "cp1250"),
        ("Proszę o zwrot książki.", "iso8859-2"),
        ("Jméno;Město\nJiří;Plzeň\nŠárka;České Budějovice", "cp1250"),
        ("Az első művelet sikerült.", "cp1250"),
        ("Счёт оплачен.", "cp1251"),
        ("Счёт оплачен.", "koi8-r"),
        ("渡輪每天早上七點從港口出發。", "big5"),
        ("渡轮每天早上七点从港口出发。", "gb18030"),
        ("The gate is 东门 (east).", "gb18030"),
        ("渡轮每天早上七点从港口出发。", "utf-16"),
        ("フェリーは毎朝七時に港を出発します。切符は窓口で買えます。", "shift_jis"),
        ("Паром отправляется из порта каждое утро в семь часов, билеты есть в кассе.", "cp1251"),
    ],
)
def test_older_encodings_are_recognised(text, encoding):
    [document] = read_file("a.txt", text.encode(encoding))
    assert document.text == text


@given(st.text(st.characters(exclude_categories=["Cc", "Cs"], exclude_characters="\ufeff")))
def test_valid_utf8_is_read_as_utf8(text):
    assert decode(f"a{text}".encode()) == f"a{text}"


@pytest.mark.parametrize(
    "text", ["~{<:Ky2;S{#~}", "+/v8 +ZeVnLIqe-", "# coding: latin-1\né", '<meta charset="gbk">Łódź']
)
def test_utf8_that_looks_like_another_encoding_is_utf8(text):
    assert decode(text.encode()) == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_megabytes_in(encoding):
    text = "The ferry leaves at seven.\n" * 100_000 + "Zoë’s café"
    assert decode(text.encode(encoding))[-10:] == "Zoë’s café"


@pytest.mark.parametrize(
    ("text", "encoding", "declared"),
    [
        ("50 µg", "cp1252", "windows-1252"),
        ("“€5”", "cp1252", "ISO-8859-1"),
        ("œ €5", "iso8859-15", "iso-8859-15"),
        ("東", "shift_jis", "Shift_JIS"),
        ("東京の港", "iso2022_jp", "ISO-2022-JP"),
        ("Łódź", "utf-8", "iso-8859-2"),
        ("Łódź", "utf-16", "iso-8859-2"),
        ("Счёт оплачен.", "cp1251", "us-ascii"),
        ("Счёт оплачен.", "cp1251", "unknown-8bit"),
    ],
)
def test_a_declared_encoding_counts_unless_the_text_is_unicode(text, encoding, declared):
    assert decode(text.encode(encoding), declared) == text


def test_a_byte_that_belies_the_declaration_costs_only_itself():
    assert decode("Łódź ".encode() + b"\xff", "utf-8") == "Łódź \ufffd"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (random.Random(0).randbytes(2000), "binary"),
        (zlib.compress(str(list(range(999))).encode()), "binary"),
        ("Łódź, Łódź".encode()[:-1], "UTF-8 text that is damaged or cut short at byte 14"),
        ("Łódź".encode("utf-16")[:-1], "UTF-16 text that is damaged"),
        (b"1;2;3\n" * 99 + b"4;5;\xb26\n", "do not show what encoding"),
    ],
    ids=["noise", "packed", "cut-utf-8", "cut-utf-16", "no-words"],
)
def test_what_cannot_be_decoded_is_refused_with_the_cause(content, cause):
    [outcome] = read_file("a.txt", content)
    assert cause in outcome.error


def test_nuls_and_lone_surrogates_cost_only_themselves():
    [plain] = read_file("a.txt", b"The ferry leaves\0 at seven.")
    [line] = read_file("a.jsonl", rb'{"id": 7.0, "text": "one\u0000 \ud83d two"}')
    assert plain.text == "The ferry leaves at seven."
    assert (line.id, line.text) == ("7", "one \ufffd two")


def test_a_log_loses_its_colour_codes():
    [document] = read_file("ci.log", b"\x1b[1;31mERR_CONN_42\x1b(B\x1b[m again\x1a")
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


def test_a_guess_from_a_few_letters_is_reported():
    text = "Name;Ort\nMüller;Köln\nSchmidt;Bonn"
    [guessed], [known] = (read_file("a.csv", text.encode(way)) for way in ("cp1252", "utf-8"))
    assert guessed.text == known.text and not known.warnings.values
    assert "was taken for Windows-125" in guessed.warnings.values[0]
