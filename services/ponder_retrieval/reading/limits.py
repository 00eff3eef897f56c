"""How much of a file is read before it is refused. `conventions.formats` limits its size."""

from ponder.errors import InvalidInput

MAX_CHARACTERS = 50_000_000
"""The characters of one document. With its rows of data, it may have four times as many."""
_TIMES_AS_LONG_WITH_ROWS = 4
MAX_DOCUMENT_BYTES = 250 * 2**20
"""The size of one document as it is stored, so that it fits in a gRPC message."""
MAX_ROWS = 1_000_000
"""The rows of one table."""
MAX_CELLS = 15_000_000
"""The cells of one table, empty ones included."""
MAX_UNPACKED_BYTES = 256 * 2**20
"""The unpacked size of an archive's readable files, of the text in an Office file or a book, or of
one stream in a PDF. An encrypted or doubly packed stream is not measured.
"""
MAX_PARSED_BYTES = 64 * 2**20
"""The XML of one Word body or slide. It is parsed whole, in ten times its size of memory."""
MAX_NESTING = 200
"""The levels of nesting, as in JSON or HTML."""
MAX_PAGES = 10_000
"""The pages of one PDF."""
MAX_ARCHIVED_FILES = 50_000
"""The files in one archive."""
MAX_CONTAINERS = 8
"""The depth of files inside files. An attachment in a message in a mailbox is inside two."""


def check_length(characters: int, in_rows: int = 0) -> None:
    """`in_rows` of them may prove to be rows of data, which make no passages."""
    with_rows = _TIMES_AS_LONG_WITH_ROWS * MAX_CHARACTERS
    if characters - in_rows > MAX_CHARACTERS or characters > with_rows:
        or_more = f", or {with_rows:,} with its rows of data" if in_rows else ""
        raise InvalidInput(
            f"Its text is over the limit of {MAX_CHARACTERS:,} characters for one document"
            f"{or_more}. Split it."
        )


def check_table(rows: int, cells: int) -> None:
    if rows > MAX_ROWS or cells > MAX_CELLS:
        raise InvalidInput(
            f"It has a table over the limit of {MAX_ROWS:,} rows or {MAX_CELLS:,} cells. Split it."
        )


def check_pages(count: int) -> None:
    if count > MAX_PAGES:
        raise InvalidInput(f"It is over the limit of {MAX_PAGES:,} pages. Split it.")


def check_unpacked(size: int, *, parsed_whole: bool = False) -> None:
    limit = MAX_PARSED_BYTES if parsed_whole else MAX_UNPACKED_BYTES
    if size > limit:
        raise InvalidInput(f"Unpacked, it is over the limit of {limit >> 20} MiB. Split it.")


def check_nesting(depth: int) -> None:
    if depth > MAX_NESTING:
        raise too_deep()


def too_deep() -> InvalidInput:
    return InvalidInput(f"It is nested deeper than the limit of {MAX_NESTING} levels. Flatten it.")
