import pytest

from ponder.v1 import plan_pb2 as pb
from ponder_evaluation.compute import extreme


@pytest.mark.parametrize(
    ("phrases", "earliest", "latest"),
    [
        (["3 May 1901", "April 30, 1901"], 1, 0),
        (["2024-01-09", "2024-01-10"], 0, 1),
        (["450 BC", "390 BC"], 0, 1),
        (["1950", "1948", "1961"], 1, 2),
        (["1901", "3 May 1901"], None, None),
        (["Denmark, 1990", "5 January 1990"], None, None),
        (["mayor 1990", "5 January 1990"], None, None),
        (["Sept. 1990", "5 January 1990"], 1, 0),
        (["15000 men in 1990", "1950"], 1, 0),
        (["long ago", "1901"], None, None),
    ],
)
def test_dates_decide_only_as_far_as_they_are_known(phrases, earliest, latest):
    assert extreme(pb.CRITERION_EARLIER, phrases) == earliest
    assert extreme(pb.CRITERION_LATER, phrases) == latest


@pytest.mark.parametrize(
    ("phrases", "more"),
    [
        (["650 ft", "210 metres"], 1),
        (["a trio", "five"], 1),
        (["a sextet", "five"], 0),
        (["twenty-five days", "ten days"], 0),
        (["fourteen days", "thirty days"], 1),
        (["only 30 members", "12 members"], 0),
        (["$2bn", "nine million dollars"], 0),
        (["two hundred thousand", "9 thousand"], 0),
        (["£5m", "£900,000"], 0),
        (["$800", "$2K"], 1),
        (["5m", "900 m"], 1),
        (["1.2 million", "980,000"], 0),
        (["90 minutes", "2 hours"], 1),
        (["500 ms", "2 seconds"], 1),
        (["500 ms", "3 m"], None),
        (["90 secs", "1 hr"], 1),
        (["$40", "35 dollars"], 0),
        (["900 MB", "1 GB"], 1),
        (["30 euros", "40 dollars"], None),
        (["3 days", "5 km"], None),
        (["12", "12"], None),
    ],
)
def test_amounts_are_compared_in_one_unit(phrases, more):
    assert extreme(pb.CRITERION_MORE, phrases) == more
    assert extreme(pb.CRITERION_LESS, phrases) == (None if more is None else 1 - more)


@pytest.mark.parametrize(
    "phrases", [["1 May 1900 – 1990", "1920 – 2 June 1995"], ["3 weeks", "10 days"]]
)
def test_spans_of_time_are_measured(phrases):
    assert (extreme(pb.CRITERION_LONGER, phrases), extreme(pb.CRITERION_SHORTER, phrases)) == (0, 1)
