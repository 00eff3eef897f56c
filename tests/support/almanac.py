"""An invented book of verses, with a profile that names its gods and its songs."""

_VERSES = {
    "1.1.1": "I praise Oskel, who is kindled at dusk and guards the hearth.",
    "1.1.2": "Oskel carries the offering upward, bright and many-tongued.",
    "1.2.1": "Verrow rides the grey clouds and pours the rain on the barley.",
    "1.2.2": "ज्वा॒ला दी॑पय॒ति ॥",
    "2.10.1": "Then was neither sea nor shore, and no wind moved.",
    "2.10.2": "A single seed lay in the dark, and it dreamed.",
    "2.10.10": "Who saw the seed split? Not even the heron knows.",
    "2.1.1": "The miller counts his sacks, and the geese go south.",
}
DOCUMENTS = [
    {
        "id": reference,
        "text": text,
        "metadata": dict(
            zip(("book", "song", "verse"), map(int, reference.split(".")), strict=True)
        ),
    }
    for reference, text in _VERSES.items()
]
PROFILE = """
names: [Almanac]
description: Songs of a river people.
referenceFormat: "{book}.{song}.{verse}"
glossary:
  - phrases: [fire god]
    terms: [Oskel, ज्वाला]
parts:
  - names: [Song of the Seed, creation hymn]
    reference: 2.10
"""
