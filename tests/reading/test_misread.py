"""A small file for each way in which a reader has been known to lose or garble what is shown."""

import json
from pathlib import Path

import pytest

from ponder_retrieval.reading import read_file

FILES = Path(__file__).parent / "misread"
EXPECTED = json.loads((FILES / "expected.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", EXPECTED)
def test_a_file_is_read_as_it_is_shown(name):
    [document] = read_file(name, (FILES / name).read_bytes())
    assert [words for words in EXPECTED[name]["must"] if words not in document.text] == []
    assert [words for words in EXPECTED[name]["mustNot"] if words in document.text] == []
