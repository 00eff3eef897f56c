"""Lays out a presentation of either format."""

from collections.abc import Iterable

from ponder.v1.documents_pb2 import Document
from ponder_retrieval.reading.draft import Draft
from ponder_retrieval.reading.office.blocks import Block, write
from ponder_retrieval.reading.office.margins import once_each


class Deck:
    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._number = 0
        self._opening = ""
        self._running: set[str] = set()

    def add_hidden(self) -> None:
        """It keeps its number."""
        self._number += 1
        self._draft.leave_out("hidden slide")

    def add_slide(
        self, title: str, body: list[Block], running: list[Block], remarks: Iterable[Block]
    ) -> None:
        """A footer is written on the first slide that has it."""
        self._number += 1
        if self._number == 1:
            self._opening = title.strip()
        self._draft.page(self._number)
        self._draft.heading(2, title.strip() or f"Slide {self._number}")
        write(self._draft, [*body, *once_each(running, self._running), *remarks])

    def document(self, declared_title: str) -> Document:
        return self._draft.document(self._opening or declared_title)
