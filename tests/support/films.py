"""A tiny invented corpus, with a question that takes two hops."""

QUESTION = "Who is the mother of the director of the film Quillon Harbour?"
DOCUMENTS = [
    {
        "id": "film",
        "title": "Quillon Harbour",
        "text": "Quillon Harbour is a 1987 drama film directed by Tobias Verrin.",
    },
    {
        "id": "director",
        "title": "Tobias Verrin",
        "text": "Tobias Verrin is a film director. His mother is the painter Ilse Maddock.",
    },
    {
        "id": "bread",
        "title": "Sourdough",
        "text": "Sourdough is bread that rises by wild yeast and lactic acid bacteria.",
    },
]
