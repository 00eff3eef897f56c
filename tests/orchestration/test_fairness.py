"""Who is served next, and who is turned away, when one caller has sent far more than the rest."""

import asyncio

import pytest

from ponder.calls import Call, acting_as, current_call
from ponder.errors import Overloaded
from ponder.shares import Asker
from ponder_orchestration.runs.slots import Slots
from tests.support.runs import start
from tests.support.waiting import until

FLOOD, COLLEAGUE, STRANGER = Call("acme", "ada"), Call("acme", "bo"), Call("other", "cy")


class Gate:
    """Notes whose run begins, and lets none end until it is opened."""

    def __init__(self):
        self.begun, self.opened = [], asyncio.Event()

    async def __call__(self, *_):
        self.begun.append(current_call().user)
        await self.opened.wait()


async def accepted(runs, caller, count, **how):
    taken = 0
    with acting_as(caller):
        for _ in range(count):
            try:
                taken += bool(await start(runs, runs.work, **how))
            except Overloaded:
                continue
    return taken


@pytest.mark.parametrize("in_background", [True, False])
async def test_a_flood_neither_delays_others_nor_has_them_refused(replica, in_background):
    runs = await replica(gate := Gate(), ponder_max_concurrent_runs=1, ponder_max_queued_runs=12)
    how = {"in_background": in_background}
    await accepted(runs, FLOOD, 1, **how)
    await until(lambda: gate.begun)

    assert await accepted(runs, FLOOD, 20, **how) == 12
    assert await accepted(runs, COLLEAGUE, 2, **how) == 2
    assert await accepted(runs, STRANGER, 20, **how) == 6  # which is half of the queue

    gate.opened.set()
    await until(lambda: len(gate.begun) == 21)
    assert " ".join(gate.begun[:13]) == "ada cy bo cy ada cy bo cy ada cy ada cy ada"


async def test_with_the_default_settings_95_background_runs_leave_the_next_slot_to_others(replica):
    runs = await replica(gate := Gate())
    await accepted(runs, FLOOD, 4, in_background=True)
    await until(lambda: len(gate.begun) == 4)
    assert await accepted(runs, FLOOD, 91, in_background=True) == 64

    assert await accepted(runs, STRANGER, 1, in_background=True) == 1
    gate.opened.set()
    await until(lambda: "cy" in gate.begun)
    assert gate.begun.index("cy") == 4


def test_a_slot_goes_to_whoever_holds_the_fewest():
    slots, busy, quiet = Slots(4), Asker("acme", "ada"), Asker("other", "cy")
    held = [slots.join(asker) for asker in (busy, busy, busy, quiet)]
    waiting = [slots.join(asker) for asker in (busy, quiet)]
    slots.leave(held[0])
    assert [ticket.granted.is_set() for ticket in waiting] == [False, True]
