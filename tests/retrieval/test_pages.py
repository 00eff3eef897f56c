import pytest

from ponder_retrieval.library.pages import places_of

TABLE = "Item Unit Cost Roofing day 300 Painting day 300 Paving metre 1405 Gate each 40"


@pytest.mark.parametrize(
    ("quote", "page", "places"),
    [
        ("The café’s time-table.", "See: The cafe's time- table. It", [1, 2, 3, 4]),
        ("An official notice", "An ofﬁ- cial notice", [0, 1, 2, 3]),
        ("渡轮七点出发", "每天 渡轮七 点出发 。", [1, 2]),
        ("| Item: Painting | Unit: day | Cost: 300 |", TABLE, [6, 7, 8]),
        ("40", TABLE, [14]),
        (
            "Boats leave the pier at six",
            "At six. Boats leave the pier 2 at six",
            [2, 3, 4, 5, 7, 8],
        ),
        ("It runs on to the next page and ends far down there", "So. It runs on to", [1, 2, 3, 4]),
        ("The ferry leaves at noon", "The harbour opens at six", []),
        ("", TABLE, []),
    ],
)
def test_a_quote_is_found_among_a_pages_words(quote, page, places):
    assert places_of(quote, page.split()) == places
