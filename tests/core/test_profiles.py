from pathlib import Path

import pytest

from ponder.profiles import check_profile, glossed, only_refers, references_in
from ponder.profiles.files import read_profile, write_profile
from ponder.text import terms
from ponder.v1.profiles_pb2 import GlossaryEntry, Profile

EXAMPLE = read_profile((Path(__file__).parents[2] / "examples/rigveda.yaml").read_bytes())


def test_terms_keep_vowel_signs_and_drop_vedic_accents():
    assert terms("अ॒ग्निः पु॒रोहि॑तं अ॒प्स्व१॒॑न्तः ।") == ["अग्निः", "पुरोहितं", "अप्स्वन्तः"]
    assert terms("Żuławski's snake_case films") == ["zulawski", "snake", "case", "film"]


def test_the_example_is_a_valid_profile_that_survives_being_written():
    check_profile(EXAMPLE)
    assert read_profile(write_profile(EXAMPLE).encode()) == EXAMPLE


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Tell me about the Nāsadīya Sūkta", "Tell me about 10.129"),
        ("नासदीय सूक्त", "10.129"),
        ("Is the Fire-God kin to the storm gods?", "Is Agni kin to Maruts?"),
        ("a fire, and a god", "a fire, and a god"),
    ],
)
def test_phrases_become_the_corpus_own_words(text, expected):
    assert glossed(text, [EXAMPLE])[0] == expected


def test_glossing_twice_changes_nothing_more():
    profile = Profile(glossary=[GlossaryEntry(phrases=["cycle"], terms=["pedal cycle"])])
    once, _ = glossed("May I cycle here?", [profile])
    assert glossed(once, [profile]) == ("May I pedal cycle here?", [])


@pytest.mark.parametrize(
    ("written", "text", "places"),
    [
        ("{a}.{b}.{c}", "See 10.90.12, and 1.2.", [("10", "90", "12"), ("1", "2")]),
        ("{a}.{b}.{c}", "10 cows, 1.2.3.4, v1.2, e.g. this", []),
        ("{book} {chapter}:{verse}", "What does Ruth 1:16 say?", [("Ruth", "1", "16")]),
        ("RFC {number}", "rfc9110 and RFC 9457, in 2023", [("9110",), ("9457",)]),
        ("§ {section}({clause})", "under §12a(3).", [("12a", "3")]),
    ],
)
def test_references_are_read_in_the_profiles_format(written, text, places):
    found = references_in(text, [Profile(reference_format=written)])
    assert [tuple(reference.place.values()) for reference in found] == places


def test_asking_for_a_part_differs_from_asking_about_it():
    assert only_refers("What does Rig Veda hymn 10.129 say?", [EXAMPLE])
    assert not only_refers("Who breathed in 10.129?", [EXAMPLE])
    assert not only_refers("Tell me about the Rigveda", [EXAMPLE])
