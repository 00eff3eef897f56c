import pytest

from ponder.auth.rates import RateLimit
from ponder.errors import Overloaded


def test_an_allowance_refills_steadily_and_no_further_than_the_burst():
    now = 1000.1
    limit = RateLimit(per_minute=6, burst=3, clock=lambda: now)

    def spend_all():
        for admitted in range(100):
            try:
                limit.spend("acme")
            except Overloaded as refusal:
                return admitted, refusal.retry_after
        return None

    assert spend_all() == (3, 10)
    limit.spend("beta")
    now += 4
    assert spend_all() == (0, pytest.approx(6))
    now += 6
    assert spend_all() == (1, 10)
    now += 86400
    assert spend_all() == (3, 10)
