"""A library in which only a rewrite finds the answer: the question's own words lead elsewhere."""

QUESTION = "Who is the boss of the harbour?"
_ROOMS = """kitchen workshop cellar garden laundry stable dairy bakery library forge mill boathouse
office crane gate shed"""
DOCUMENTS = [
    {
        "id": "manager",
        "text": "Since the spring flood, the manager of the harbour has been Ilse Varga, a civil "
        "engineer from Bergen.",
    },
    *({"id": room, "text": f"The harbour {room} is shut."} for room in _ROOMS.split()),
]
