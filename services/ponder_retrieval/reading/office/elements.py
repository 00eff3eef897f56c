"""Looks into XML by local names, since the strict form of a format has other namespaces."""

from contextlib import suppress
from typing import Any


def name_of(element: Any) -> str:
    """Empty for a comment or an entity."""
    tag = element.tag
    return tag.rpartition("}")[2] if isinstance(tag, str) else ""


def child(element: Any, path: str) -> Any:
    """The first element at each step of `path`, or None."""
    for step in filter(None, path.split("/")):
        if element is not None:
            element = next(element.iterchildren("{*}" + step), None)
    return element


def children(element: Any, path: str) -> list[Any]:
    """All that have the last name in `path`."""
    above, _, name = path.rpartition("/")
    parent = child(element, above)
    return [] if parent is None else list(parent.iterchildren("{*}" + name))


def attribute(element: Any, path: str, name: str = "val") -> str:
    """Of the element at `path`, and empty if either is missing."""
    found = child(element, path) if path else element
    for key, value in () if found is None else found.items():
        if key.rpartition("}")[2] == name:
            return str(value)
    return ""


def integer(written: str, default: int = 0) -> int:
    with suppress(ValueError):
        return int(written)
    return default


def is_true(written: str) -> bool:
    return written in ("1", "true", "on")


def is_on(element: Any, path: str = "") -> bool:
    """Of a switch, which is on if it is there and does not say otherwise."""
    switch = child(element, path)
    return switch is not None and attribute(switch, "") not in ("0", "false", "off")
