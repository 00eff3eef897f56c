import pytest

from ponder.v1.documents_pb2 import Passage
from ponder_retrieval.library.subjects import mentions_in, subjects_of


@pytest.mark.parametrize(
    ("passage", "mention"),
    [
        (Passage(title="Salt Roads (film)", text="A drama."), "She starred in Salt Roads."),
        (Passage(text="Ada Maria Lind (1901-1980) was a painter."), "Painted by Ada Lind."),
        (Passage(text='Robert "Bob" Ek is a chemist.'), "It was Bob Ek who found it."),
        (Passage(text="Thomas Hale is an actor."), "It stars Tom Hale."),
        (Passage(text="The University of Elmby is old."), "He taught at Elmby University."),
        (Passage(title="Manual", section="Errors > ERR_CONN_42", text="…"), "We saw ERR_CONN_42."),
        (Passage(title="proxies", text="…"), "Set up a proxy."),
        (Passage(title="Żuławy", text="…"), "A farm in Zulawy."),
    ],
)
def test_a_name_leads_to_the_passage_about_it(passage, mention):
    assert subjects_of(passage).keys() & mentions_in(mention).keys()
    assert not subjects_of(passage).keys() & mentions_in("Ann Berg met Tom Ekman.").keys()


def test_part_of_a_longer_name_is_a_weaker_mention():
    mentions = mentions_in("She moved to New York City from Paris.")
    assert mentions["york"].certainty < mentions["paris"].certainty == 1
