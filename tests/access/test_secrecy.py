"""Whatever is granted, revoked or deleted, no way in gives anyone a word that they may not see.

To play more histories than the usual one: SEEDS=10 make test ARGS="-k secrecy".
With PONDER_WEAVIATE_URL set, they are played on PostgreSQL and Weaviate too.
"""

import os
from random import Random

import pytest

from tests.access.team import Team
from tests.access.ways_in import QUICK, SLOW, Visit, hops, rated_rewrite
from tests.support.organisations import TEAMS, Organisation, shared_server
from tests.support.weaviate import GIVEN, scaled_stores

CHANGES = [
    *[Team.set_a_documents_readers] * 4,
    *[Team.set_a_collections_readers, Team.move_a_member, Team.delete_and_reuse_the_ids] * 2,
]


@pytest.fixture(params=["embedded", *["scaled"] * bool(GIVEN)])
def either_server(request, tmp_path):
    if request.param == "embedded":
        yield request.getfixturevalue("server")
        return
    with (
        scaled_stores(request.getfixturevalue("database_url")) as stores,
        shared_server(tmp_path, **{name.upper(): at for name, at in stores.items()}) as server,
    ):
        yield server


def visit(team, member, paper, ways):
    """Gives those of the ways that showed them a secret that they may see."""
    allowed, forbidden = team.words_for(member)
    telling = set()
    with Visit(team, member, paper) as visiting:
        for way in ways:
            for reply in map(str.lower, way(visiting)):
                leaked = [word for word in forbidden if word in reply]
                assert not leaked, (way.__name__, member.name, leaked, team.history, reply)
                if any(word in reply for word in allowed):
                    telling.add(way)
    return telling


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", 1))))
def test_no_one_gets_a_word_that_they_may_not_see(either_server, seed):
    team = Team(Organisation(either_server, TEAMS[seed]), random := Random(seed))
    members, (staff, *papers) = team.members, team.papers

    # While all is open, every way does give secrets, and leaves runs that hold them.
    telling = set()
    for member, paper in zip(members, papers[::2], strict=True):
        telling |= visit(team, member, paper, [hops])
    for at, way in enumerate(SLOW):
        member, paper = members[at % len(members)], random.choice(papers[1::2])
        telling |= visit(team, member, staff if way is rated_rewrite else paper, [way])
    telling |= visit(team, members[0], papers[1], QUICK)
    assert {way.__name__ for way in {*QUICK, *SLOW} - telling} == set()

    team.set_readers(staff, ["user:bo"])
    slow = random.sample(SLOW, len(SLOW))
    for at, change in enumerate(random.sample(CHANGES, len(CHANGES))):
        change(team)
        # Those who have lost something have the most to find.
        losses = [(m, p) for m in members for p in team.papers if not team.may_read(m, p)]
        member, paper = random.choice(losses or [(members[0], staff)])
        visit(team, member, paper, [slow[at % len(slow)], *QUICK])
    for member in (members[0], team.admin):
        visit(team, member, random.choice(papers), QUICK)
