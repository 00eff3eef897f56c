"""A small firm's files. What a question should give is worked out from the same records."""

import random
from datetime import date, timedelta
from typing import NamedTuple


class Sale(NamedTuple):
    order: str
    day: date
    region: str
    customer_id: str
    product: str
    units: int
    amount: float


CUSTOMERS = {"C1": "Alder Marine", "C2": "Birch Yards", "C3": "Cedar Boats", "C4": "Damson Sails"}
_chance = random.Random(3)
SALES = [
    Sale(
        f"SO-{1001 + number}",
        date(2024, 1, 3) + timedelta(5 * (number * 7 % 60)),
        _chance.choice(["North", "South", "East", "West"]),
        _chance.choice(list(CUSTOMERS)),
        _chance.choice(["Anchor", "Rope", "Paint"]),
        _chance.randint(1, 40),
        _chance.randrange(5000, 400_000) / 100,
    )
    for number in range(60)
]
MANAGERS = {"North": "Ilse Varga", "South": "Omar Reyes", "East": "Runa Holt", "West": "Nils Holm"}
HEADER = ["Order", "Date", "Region", "Customer ID", "Product", "Units", "Amount"]
TEAMS = """Team,Budget,Floor
Sales Support,"$41,000",2
Sales,"$95,000",1
Sales Operations,"$28,500",2
Legal,"$60,000",3
Design,"$72,000",3
"""


def csv_of(rows, separator=","):
    return "\n".join(separator.join(map(str, row)) for row in rows) + "\n"


def total(**equal):
    chosen = [s for s in SALES if all(getattr(s, name) == equal[name] for name in equal)]
    return sum(sale.amount for sale in chosen)


FILES = {
    "sales.csv": csv_of([HEADER, *((*sale[:-1], f"{sale.amount:.2f}") for sale in SALES)]),
    "customers.csv": csv_of([("Customer ID", "Name"), *CUSTOMERS.items()]),
    "teams.csv": TEAMS,
    "regions.md": "# Who looks after what\n\n"
    + "\n\n".join(f"The {where} region is managed by {who}." for where, who in MANAGERS.items()),
}


def send(organisation, files, collection="default", user="ada"):
    with organisation.http(user) as http:
        sent = [("files", (name, text.encode())) for name, text in files.items()]
        http.post(
            "/api/documents", params={"collection": collection}, files=sent
        ).raise_for_status()


def ask(organisation, query, user="ada", **fields):
    with organisation.http(user) as http:
        return http.post("/api/chat", json={"query": query, **fields}).raise_for_status().json()
