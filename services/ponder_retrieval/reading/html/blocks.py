"""What a page is made of once it is read, and before it is written into a document."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, IntEnum, auto

from ponder_retrieval.reading.draft import Draft
from ponder_retrieval.reading.tables import Cell, add_grid


class Kind(Enum):
    PARAGRAPH = auto()
    HEADING = auto()
    ITEM = auto()
    CODE = auto()
    TABLE = auto()
    UNREAD = auto()


class Quote(IntEnum):
    NONE = 0
    INDENTED = 1
    CITED = 2  # Marked by a mail program as another message's words.


@dataclass
class Block:
    kind: Kind
    text: str = ""
    # A heading's level, an item's depth, or how many rows head a table.
    level: int = 0
    # An item's number, or the noun for something unread.
    label: str = ""
    rows: Sequence[Sequence[Cell]] = ()
    address: str = ""  # Of an unread picture.
    quote: Quote = Quote.NONE


def write(draft: Draft, blocks: Iterable[Block]) -> None:
    for block in blocks:
        match block.kind:
            case Kind.PARAGRAPH:
                draft.paragraph(block.text)
            case Kind.HEADING:
                draft.heading(block.level, block.text)
            case Kind.ITEM:
                draft.item(block.text, block.label, block.level)
            case Kind.CODE:
                draft.code(block.text)
            case Kind.TABLE:
                add_grid(draft, block.rows, header_rows=block.level)
            case Kind.UNREAD:
                draft.leave_out(block.label)


def words_in(blocks: Iterable[Block]) -> str:
    """All on one line, as a cell or a heading holds them."""
    pieces = []
    for block in blocks:
        if block.kind is Kind.TABLE:
            pieces.append("; ".join(", ".join(c.text for c in row if c.text) for row in block.rows))
        elif block.kind is Kind.ITEM and block.label != "-":
            pieces += [block.label, block.text]
        elif block.kind is Kind.ITEM and pieces:
            pieces += ["•", block.text]  # A dash before a figure would read as a minus.
        elif block.text:
            pieces.append(block.text)
    return " ".join(" ".join(pieces).split())
