"""Reads the alt text that a tagged PDF gives its pictures."""

from collections.abc import Iterator
from typing import Any

from pypdfium2 import raw

from ponder_retrieval.reading.pdf.file import string_from

_MOST_ELEMENTS = 20_000


def descriptions_of(page: Any) -> list[str]:
    tree = raw.FPDF_StructTree_GetForPage(page)
    try:
        count = raw.FPDF_StructTree_CountChildren(tree)
        return list(_found([raw.FPDF_StructTree_GetChildAtIndex(tree, at) for at in range(count)]))
    finally:
        raw.FPDF_StructTree_Close(tree)


def _found(elements: list[Any]) -> Iterator[str]:
    waiting = [element for element in reversed(elements) if element]
    for _ in range(_MOST_ELEMENTS):
        if not waiting:
            return
        element = waiting.pop()
        if string_from(raw.FPDF_StructElement_GetType, element) == "Figure":
            if text := string_from(raw.FPDF_StructElement_GetAltText, element).strip("\0 "):
                yield text
        else:
            places = reversed(range(raw.FPDF_StructElement_CountChildren(element)))
            children = [raw.FPDF_StructElement_GetChildAtIndex(element, at) for at in places]
            waiting += filter(None, children)
