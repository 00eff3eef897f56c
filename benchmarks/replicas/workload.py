"""A small invented town, and questions of one step about it."""

from itertools import cycle, product
from typing import NamedTuple

_PLACES = ("Quince", "Larkspur", "Tern", "Juniper", "Heron", "Saffron", "Alder", "Plover")
_TRADES = ("Bakery", "Foundry", "Brewery", "Press", "Pottery", "Dairy", "Tannery", "Nursery")
_FIRST_NAMES = ("Omar", "Ilse", "Tobias", "Nadia", "Piet", "Rosa", "Kenji", "Maren")
_LAST_NAMES = ("Reyes", "Varga", "Verrin", "Maddock", "Okafor", "Lindqvist", "Duarte", "Haddad")


class Firm(NamedTuple):
    name: str
    founder: str

    @property
    def question(self) -> str:
        return f"Who founded the {self.name}?"

    @property
    def document(self) -> dict[str, str]:
        text = f"The {self.name} was founded by {self.founder}. It stands by the river."
        return {"title": self.name, "text": text}


FIRMS = [
    Firm(" ".join(name), " ".join(founder))
    for name, founder in zip(
        product(_PLACES, _TRADES), product(_FIRST_NAMES, _LAST_NAMES), strict=True
    )
]
_in_turn = cycle(FIRMS)


def next_firms(count: int) -> list[Firm]:
    return [next(_in_turn) for _ in range(count)]
