import pytest

from ponder.v1 import plan_pb2 as pb
from ponder_evaluation.concluding.comparing import Side, decide


def verdict(criterion, question, *answers, sure=True):
    sides = [
        Side(name, question, answer, sure, f"{name} is a thing.")
        for name, answer in zip("ABC", answers, strict=False)
    ]
    return decide(criterion, sides)


@pytest.mark.parametrize(
    ("answers", "earliest", "latest"),
    [
        (["3 May 1901", "April 30, 1901"], "B", "A"),
        (["2024-01-09", "2024-01-10"], "A", "B"),
        (["450 BC", "390 BC"], "A", "B"),
        (["1950", "1948", "1961"], "B", "C"),
        (["1901", "3 May 1901"], None, None),
        (["long ago", "1901"], None, None),
    ],
)
def test_dates_decide_only_as_far_as_they_are_known(answers, earliest, latest):
    assert verdict(pb.CRITERION_EARLIER, "When was it built?", *answers) == earliest
    assert verdict(pb.CRITERION_LATER, "When was it built?", *answers) == latest


@pytest.mark.parametrize(
    ("question", "answers", "more"),
    [
        ("How tall is it?", ["650 ft", "210 metres"], "B"),
        ("How many members does it have?", ["a trio", "five"], "B"),
        ("What is its population?", ["1.2 million", "980,000"], "A"),
        ("What is its price?", ["30 euros", "40 dollars"], None),
    ],
)
def test_amounts_are_compared_in_one_unit(question, answers, more):
    assert verdict(pb.CRITERION_MORE, question, *answers) == more


@pytest.mark.parametrize(
    ("question", "answers", "same"),
    [
        ("What country is it in?", ["Italy", "Italian-born"], "yes"),
        ("What nationality is it?", ["American", "United States"], "yes"),
        ("What nationality is it?", ["Austrian", "Australian"], "no"),
        ("In which city is it?", ["Dayton, Ohio", "Dayton"], "yes"),
        ("In which city is it?", ["Dayton, Ohio", "Ohio"], None),
    ],
)
def test_sameness(question, answers, same):
    assert verdict(pb.CRITERION_SAME, question, *answers) == same


def test_an_unsure_answer_decides_nothing():
    assert verdict(pb.CRITERION_MORE, "How tall is it?", "9 m", "8 m", sure=False) is None


def test_lives_are_read_from_their_brackets():
    def sides(question):
        texts = {"Ada": "Ada (1 May 1900 – 1990) painted.", "Bo": "Bo (1920 – 2 June 1995) sang."}
        return [Side(name, question, "", False, text) for name, text in texts.items()]

    assert decide(pb.CRITERION_LATER, sides("When did she die?")) == "Bo"
    assert decide(pb.CRITERION_LONGER, sides("When did she live?")) == "Ada"


@pytest.mark.parametrize(
    ("second", "both", "which"),
    [("Bo is a painter.", "yes", None), ("Bo is not a painter.", None, "Ada")],
)
def test_a_claim_holds_only_where_it_is_stated(second, both, which):
    sides = [
        Side("Ada", "Ada painters", "", True, "Ada is a painter."),
        Side("Bo", "Bo painters", "", True, second),
    ]
    assert decide(pb.CRITERION_BOTH, sides) == both
    assert decide(pb.CRITERION_WHICH, sides) == which
