"""How much of a file is read before it is refused. `conventions.formats` limits its size."""

from ponder.errors import InvalidInput

MAX_CHARACTERS = 50_000_000
MAX_UNPACKED_BYTES = 256 * 2**20
# Of XML that is parsed whole, which takes ten times its size in memory.
MAX_PARSED_BYTES = 64 * 2**20
MAX_NESTING = 200
MAX_PAGES = 10_000
MAX_ARCHIVED_FILES = 50_000
# An attachment in a message in a mailbox is inside two.
MAX_CONTAINERS = 8


def check_length(characters: int) -> None:
    if characters > MAX_CHARACTERS:
        raise InvalidInput(
            f"Its text is over the limit of {MAX_CHARACTERS:,} characters for one document. "
            "Split it."
        )


def check_unpacked(size: int, *, parsed_whole: bool = False) -> None:
    limit = MAX_PARSED_BYTES if parsed_whole else MAX_UNPACKED_BYTES
    if size > limit:
        raise InvalidInput(f"Unpacked, it is over the limit of {limit >> 20} MiB. Split it.")


def check_nesting(depth: int) -> None:
    if depth > MAX_NESTING:
        raise too_deep()


def too_deep() -> InvalidInput:
    return InvalidInput(f"It is nested deeper than the limit of {MAX_NESTING} levels. Flatten it.")
