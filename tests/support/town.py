"""A tiny library, in which one question takes two hops."""

QUESTION = "Where was the designer of the Larkspur Bridge born?"
DOCUMENTS = [
    {
        "id": "bridge",
        "title": "Larkspur Bridge",
        "text": "The Larkspur Bridge is a steel footbridge that opened in 1931. "
        "It was designed by Ilse Varga.",
        "metadata": {"kind": "place", "year": 1931},
    },
    {
        "id": "varga",
        "title": "Ilse Varga",
        "text": "Ilse Varga was a civil engineer. She was born in Tromsø in 1889.",
        "metadata": {"kind": "person", "year": 1889},
    },
    {
        "id": "bakery",
        "title": "Quince Bakery",
        "text": "The Quince Bakery sells rye bread and buns. It was founded by Omar Reyes.",
        "metadata": {"kind": "place", "year": 1975},
    },
]
