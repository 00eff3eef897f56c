"""Takes what a readme or a data dictionary says of a table's columns."""

import re
from collections.abc import Iterable, Sequence

_MARKS = re.compile(r"[`*]|\]\([^)]*\)|\[|<[^<>]*>|\\")
# A row of a dictionary that is itself a table has its own columns' names in it.
_LABEL = re.compile(r"\| [^|:]{1,30}: ")
_ENTRY = re.compile(
    r"[\s|>#+-]*(?:\d+\. )?(?P<name>[^|:=\t]{1,60}?)\s*(?:[|:=\t]| [-–—] | {2,})(?P<rest>.+)"
)
_LONGEST = 160


def descriptions_in(texts: Iterable[str], names: Sequence[str]) -> dict[str, str]:
    """By name. A line describes the column that it opens with, or that is in its second cell."""
    by_key, found = {name.casefold(): name for name in names}, dict[str, str]()
    for line in (line for text in texts for line in text.splitlines()):
        rest = _LABEL.sub("| ", _MARKS.sub("", line[:1000]))
        for _ in range(2):
            if not (entry := _ENTRY.match(rest)):
                break
            rest = entry["rest"]
            if name := by_key.get(entry["name"].strip("\"' ").casefold()):
                said = " ".join(max(rest.split("|"), key=len).split())[:_LONGEST]
                if len(said) > len(found.get(name, "")) and " " in said:
                    found[name] = said
                break
    return found
