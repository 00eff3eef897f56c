"""Tells the text that a model trained on English cannot read."""

import re
from functools import lru_cache

from ponder.text.vocabulary import STOP_WORDS, WORD, fold, words

# Folded, from French, Spanish, Portuguese, Italian, German and Dutch.
_ASKING = frozenset(
    """qui quel quelle quels quelles quand combien pourquoi quoi qu que quien quienes cual cuales
    cuando cuanto cuanta cuantos cuantas donde como quem qual quais onde quando quanto quanta
    quantos quale quali quanti perche wer wen wem wessen wo woher wohin wann warum wie welche
    welcher welches welchem welchen wat waar wanneer waarom welke hoeveel""".split()  # noqa: SIM905
)
_JOINING = frozenset(
    """le la les l d un une des du de et est ete sont dans pour sur avec par au aux ce se ou il
    el los las una unos del y en es fue por para con su al os um uma da dos das em na ao e foi lo
    gli di della nel che der die den dem ein eine einen und ist sind hat wurde wird von mit im zu
    fur auf nicht sich het een van zijn werd op voor""".split()  # noqa: SIM905
)
FUNCTION_WORDS = _ASKING | _JOINING
# Other languages have the rest too, as German has "was" and Spanish "a".
_ONLY_ENGLISH = STOP_WORDS - frozenset(
    "a also am an as do had has he her i in is me of on s so t was we will".split()  # noqa: SIM905
)
# A lone Greek letter is a symbol, where a lone Indic or Chinese character is a word.
_NOT_LATIN = re.compile(
    r"[\u0370-\u1dff\u1f00-\u1fff]{2}|[\u0900-\u0dff\u3005-\ud7ff\uf900-\U0003134f]"
)
_LEAST_JOINING = 3
_ENGLISH_IN_PROSE = 0.04


@lru_cache(maxsize=1024)
def is_foreign_query(text: str) -> bool:
    """Whether most of what it asks for is not in English. A name in it does not make it so."""
    said = words(text)
    english = not _ONLY_ENGLISH.isdisjoint(said)
    if other := [word for word in said if _NOT_LATIN.search(word)]:
        latin = [word for word in said if word not in STOP_WORDS and word not in other]
        # In bytes, since a character says more in the scripts that need more of them.
        return not english or len("".join(other).encode()) > len("".join(latin))
    plain = _outside_names(text)
    asks = not _ASKING.isdisjoint(plain) and ("?" in text or _joining(plain) > 0)
    return not english and (asks or _joining(plain) >= _LEAST_JOINING)


def is_foreign_passage(text: str) -> bool:
    """Whether it is in another language, with no English beside it."""
    said = words(text)
    if sum(word in _ONLY_ENGLISH for word in said) > _ENGLISH_IN_PROSE * len(said):
        return False
    other = sum(len(word.encode()) for word in said if _NOT_LATIN.search(word))
    mostly_other = 2 * other > len("".join(said).encode())
    return mostly_other or _joining(_outside_names(text)) >= max(2, len(said) / 8)


def _outside_names(text: str) -> list[str]:
    return [fold(word) for at, word in enumerate(WORD.findall(text)) if not at or word.islower()]


def _joining(said: list[str]) -> int:
    return sum(word in _JOINING for word in said)
