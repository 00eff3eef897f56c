import json

from hypothesis import given
from hypothesis import strategies as st

from ponder_retrieval.reading import read_file


def test_a_bad_line_is_named_and_the_rest_are_kept():
    content = b'{"_id": 7, "text": "one"}\n\n{"text": \n["list"]\n{"text": "two", "extra": 1}'
    first, broken, listed, last = read_file("/a.jsonl", content)
    assert (first.id, last.id) == ("7", "/a.jsonl#5")
    assert broken.error.startswith("Line 3 is not valid JSON")
    assert listed.error.startswith("Line 4: It must be an object")


def test_json_values_keep_their_names_and_digits():
    [nested] = read_file("a.json", b'{"v": 1.10, "crew": [{"name": "Ada", "tags": ["a", true]}]}')
    assert nested.text == "| v: 1.10 |\n| crew.name: Ada | crew.tags: a, true |"
    [log] = read_file("a.jsonl", b'{"level": "warn"}\n{"level": "info"}')
    assert (log.id, log.text) == ("a.jsonl", "| level: warn |\n| level: info |")


def test_settings_with_comments_are_kept_as_they_are():
    text = '{\n  // Why it is strict.\n  "url": "http://a/*", /* old */\n}'
    [document] = read_file("tsconfig.json", text.encode())
    assert document.text == text


NAMES = st.sampled_from(["a", "b", "é", "a b"])
NUMBERS = st.builds("{}{}".format, st.integers(), st.sampled_from(["", ".10", "e3"]))


def _object(members):
    written = ", ".join(f'"{name}": {value}' for name, (value, _) in members.items())
    leaves = [((name, *path), n) for name, (_, below) in members.items() for path, n in below]
    return f"{{{written}}}", leaves


def _array(items):
    return f"[{', '.join(value for value, _ in items)}]", [n for _, below in items for n in below]


# A value as it is written, and each of its numbers with the names that lead to it.
VALUES = st.recursive(
    NUMBERS.map(lambda number: (number, [((), number)])),
    lambda inner: (
        st.dictionaries(NAMES, inner, min_size=1, max_size=3).map(_object)
        | st.lists(inner, min_size=1, max_size=3).map(_array)
    ),
    max_leaves=6,
)


@given(st.dictionaries(NAMES, VALUES, min_size=1, max_size=3).map(_object))
def test_every_number_is_read_once_as_written_under_its_names(value):
    written, leaves = value
    for name in ("a.json", "a.jsonl"):
        [document] = read_file(name, written.encode())
        cells = [cell for row in document.text.split("\n") for cell in row[2:-2].split(" | ")]
        pairs = [cell.split(": ") for cell in cells]
        found = [(path, number) for path, numbers in pairs for number in numbers.split(", ")]
        assert sorted(found) == sorted((".".join(path), number) for path, number in leaves)


TEXTS = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0")).map("a{}".format)


@given(
    st.lists(TEXTS | st.none(), max_size=5),
    st.booleans(),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_each_line_keeps_its_exact_text_whatever_its_neighbours(texts, escaped, newline, encoding):
    texts = ["a\u2028b\x85c", *texts]
    lines = [json.dumps({"text": text}, ensure_ascii=escaped) for text in texts]
    content = newline.join(lines).replace('{"text": null}', '{"text": "cut').encode(encoding)
    found = [(read.id, getattr(read, "text", None)) for read in read_file("a.jsonl", content)]
    assert found == [(f"a.jsonl#{n}", text) for n, text in enumerate(texts, 1)]
