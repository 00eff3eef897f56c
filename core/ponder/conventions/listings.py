"""How a listing is searched: for every word, in any part of a name, without case or accents."""

from collections.abc import Sequence

from ponder.errors import InvalidInput
from ponder.text import fold

MAX_SEARCH_CHARACTERS = 200


def sought_words(search: str) -> list[str]:
    if len(search) > MAX_SEARCH_CHARACTERS:
        raise InvalidInput(
            f"search has over {MAX_SEARCH_CHARACTERS} characters. Shorten it.", field="search"
        )
    return list(dict.fromkeys(fold(search).split()))


def holds_all(text: str, sought: Sequence[str]) -> bool:
    return all(map(fold(text).__contains__, sought))
