"""Shares a process's slots between organisations and then their users."""

import asyncio
from collections import Counter
from dataclasses import dataclass, field
from itertools import count

from ponder.shares import Asker


@dataclass(eq=False)
class Ticket:
    asker: Asker
    granted: asyncio.Event = field(default_factory=asyncio.Event)


class Slots:
    """A free slot goes to whoever holds the fewest and, of those, was served longest ago.

    `Leases.free` puts the runs that wait in the store in the same order.
    """

    def __init__(self, size: int) -> None:
        self._size = size
        self._waiting: list[Ticket] = []
        self._holding: list[Ticket] = []
        self._served: dict[str | Asker, int] = {}
        self._turns = count(1)

    @property
    def all_taken(self) -> bool:
        return len(self._holding) >= self._size

    def waiting(self) -> Counter[Asker]:
        return Counter(ticket.asker for ticket in self._waiting)

    def join(self, asker: Asker) -> Ticket:
        self._waiting.append(ticket := Ticket(asker))
        self._grant()
        return ticket

    def leave(self, ticket: Ticket) -> None:
        """Give up its slot or its place in line, if it still has one."""
        for tickets in (self._waiting, self._holding):
            if ticket in tickets:
                tickets.remove(ticket)
        self._grant()
        if not self._holding:
            self._served.clear()

    def pass_on(self, ticket: Ticket, asker: Asker) -> Ticket:
        """A new ticket takes this one's slot or, if it has none, joins the line."""
        if ticket not in self._holding:
            return self.join(asker)
        self._holding.remove(ticket)
        self._seat(heir := Ticket(asker))
        return heir

    def _grant(self) -> None:
        while self._waiting and not self.all_taken:
            self._waiting.remove(ticket := min(self._waiting, key=self._precedence))
            self._seat(ticket)

    def _seat(self, ticket: Ticket) -> None:
        self._holding.append(ticket)
        self._served[ticket.asker.organisation] = self._served[ticket.asker] = next(self._turns)
        ticket.granted.set()

    def _precedence(self, ticket: Ticket) -> tuple[int, ...]:
        asker, holders = ticket.asker, [held.asker for held in self._holding]
        return (
            sum(holder.organisation == asker.organisation for holder in holders),
            self._served.get(asker.organisation, 0),
            holders.count(asker),
            self._served.get(asker, 0),
        )
