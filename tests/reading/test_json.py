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
