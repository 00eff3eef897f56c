import re

import pytest

from ponder.v1.answer_pb2 import Answer, Citation
from ponder.v1.evaluation_pb2 import VerifyRequest
from ponder_evaluation.verifying.verify import verify

BRIDGE = (
    "The Larkspur Bridge is a steel footbridge in Tromsø. It was designed by Ilse Varga and opened "
    "on 4 March 1931. Omar Reyes repainted it in 1975 for 2,500,000 kroner. It has three spans. "
    "The bridge is not open to cars."
)
VARGA = "She was born in Bergen in 1889. Her teacher was Nils Holm.\n\n```sh\nspan --list [1]\n```"
OFFSET = 100  # of each passage in its document


def checked(*sections, generated=True, question="", **fields):
    answer = Answer(**fields)
    for number, (title, text) in enumerate([("Larkspur Bridge", BRIDGE), ("Ilse Varga", VARGA)], 1):
        answer.citations.append(
            Citation(number=number, title=title, quote=text, start=OFFSET, end=OFFSET + len(text))
        )
    for text in sections:
        cited = [int(number) for number in re.findall(r"\[(\d)\](?!\n```)", text)]
        answer.sections.add(start=len(answer.text), end=len(answer.text + text), citations=cited)
        answer.text += text
    return verify(VerifyRequest(answer=answer, question=question, generated=generated))


@pytest.mark.parametrize(
    "sentence",
    [
        "Ilse Varga designed the Larkspur Bridge [1].",
        "The bridge's designer was Varga [1].",
        "On March 4th, 1931, the footbridge opened [1].",
        "According to the sources, the bridge has 3 spans [1].",
        "Repainting it cost 2.5 million kroner [1].",
        "The footbridge isn't open to cars [1].",
        "Ilse Varga, who designed the bridge, was born in Bergen [1][2].",
        "1. **Nils Holm** was Varga's teacher [2].",
        "**Ilse Varga** [2]",
        "**No** [1]",
        "```sh\nspan --list [1]\n```\n[2]",
    ],
)
def test_a_paraphrase_is_supported(sentence):
    response = checked(sentence)
    assert response.critique == ""
    assert response.answer.sections[0].supported


@pytest.mark.parametrize(
    ("sentence", "problem"),
    [
        ("The bridge was designed by Karin Moss [1].", "do not mention “Karin Moss”"),
        (
            "The bridge was designed by Omar Reyes [1].",
            "has “Ilse Varga” where it has “Omar Reyes”",
        ),
        ("The bridge was designed by Ilse Reyes [1].", "has “Ilse Varga”"),
        ("The bridge opened on 4 March 1975 [1].", "has “1931” where it has “1975”"),
        ("The bridge opened in May 1931 [1].", "do not mention “May”"),
        ("The bridge has four spans [1].", "“four”"),
        ("Repainting it cost 2.5 billion kroner [1].", "“2.5 billion”"),
        ("Ilse Varga never designed the bridge [1].", "it denies"),
        ("The bridge is open to cars [1].", "the source denies"),
        ("Ilse Varga died in Bergen in 1889 [2].", "has “born” where it has “died”"),
        ("Ilse Varga was born in Bergen [1].", "do not mention “Bergen”"),
        ("The bridge sways badly in winter storms [1].", "say nothing of"),
        ("It has three spans. It was designed by Karin Moss [1].", "“Karin Moss”"),
        ("The bridge has three spans.", "cites no source"),
        ("The documents do not say, but it has three spans.", "cites no source"),
        ("The bridge has three spans [7].", "no source [7]"),
        ("```sh\nspan --force\n```\n[2]", "“force”"),
    ],
)
def test_a_false_or_unfounded_sentence_is_marked_and_explained(sentence, problem):
    response = checked(sentence)
    [section] = response.answer.sections
    assert not section.supported and response.supported == 0
    assert problem in section.problem and section.problem in response.critique


def test_a_name_in_the_question_does_not_excuse_a_wrong_one():
    question = "Did Omar Reyes design the Larkspur Bridge?"
    assert checked("It was designed by Omar Reyes [1].", question=question).critique


def test_the_last_step_of_a_chain_may_name_the_first():
    question = "Where was the designer of the Larkspur Bridge born?"
    sentence = "The designer of the Larkspur Bridge was born in Bergen [2]."
    assert not checked(sentence, question=question).critique


def test_citations_are_narrowed_to_exact_words():
    answer = checked(
        "Varga designed it [1]. ", "Reyes repainted it [1]. ", "She was born in 1889 [2]."
    ).answer

    assert [[excerpt.quote[:13] for excerpt in part.excerpts] for part in answer.sections] == [
        ["It was design"],
        ["Omar Reyes re"],
        ["She was born "],
    ]
    assert answer.citations[0].quote.startswith("It was") and answer.citations[0].quote.endswith(
        "kroner."
    )
    for text, citation in zip((BRIDGE, VARGA), answer.citations, strict=True):
        excerpts = [
            e for part in answer.sections for e in part.excerpts if e.citation == citation.number
        ]
        for place in (citation, *excerpts):
            assert place.quote == text[place.start - OFFSET : place.end - OFFSET]


def test_headings_and_notes_claim_nothing_and_do_not_count():
    response = checked(
        "### The bridge\n\n",
        "Here is what I found:\n\n",
        "It has three spans [1]. ",
        "It has nine towers [1]. ",
        "The documents do not mention its height. ",
        "The search ran out of time. Still open:\n\n- Who paid for it?",
        missing=["Who paid for it?"],
    )
    assert [section.supported for section in response.answer.sections] == [True] * 3 + [False] + [
        True
    ] * 2
    assert response.supported == 0.5


def test_the_local_writer_may_only_quote():
    answer = checked(
        "**Yes** [1]\n\n",
        "The documents that I searched do not answer this.",
        "It has three spans. [1]",
        "It has three arches. [1]",
        generated=False,
        short_answer="yes",
    ).answer
    assert [section.supported for section in answer.sections] == [True, True, True, False]
    assert answer.citations[0].quote == BRIDGE


def test_the_thinking_quotes_a_doubted_sentence_without_its_markup():
    [thought] = checked("She was born in **Bergen, Norway** [2].").thinking
    assert thought.text.startswith("“She was born in Bergen, Norway.” is not supported")
