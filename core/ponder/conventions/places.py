"""Says where a passage's or a citation's words come from."""

import re
from typing import TypeVar

from ponder.conventions.days import written
from ponder.conventions.formats import CONTAINERS, file_of, format_of
from ponder.conventions.paths import folder_of, is_absolute, without_alias
from ponder.conventions.questions import DEFAULT_COLLECTION
from ponder.conventions.recordings import clock
from ponder.conventions.rows import CELL_BORDER
from ponder.v1.answer_pb2 import Citation
from ponder.v1.documents_pb2 import Passage

Place = TypeVar("Place", Passage, Citation)


def title_of(place: Passage | Citation) -> str:
    """Its document and section, as in `Setup > Proxy`."""
    name = place.title or place.document_id
    section = place.section.removeprefix(f"{place.title} > ")
    return f"{name} > {section}" if section and section != name else name


def whereabouts(place: Passage | Citation) -> str:
    """What the title leaves out, as in `2026-03-03 · page 12 · /docs/setup.pdf`."""
    name, origin = place.title or place.document_id, place.source or place.document_id
    if place.document_id.startswith(f"{origin}#") and format_of(origin) in CONTAINERS:
        origin = place.document_id
    details = [*filter(None, [place.date]), *_position(place), *_row(place)]
    if place.url:
        details.append(place.url + origin.removeprefix(place.source))
    elif origin != name:
        details.append(origin)
    if place.document_id not in (origin, name):
        details.append(f"id {place.document_id}")
    if place.collection != DEFAULT_COLLECTION:
        details.append(f"in {place.collection}")
    if isinstance(place, Citation) and place.changed:
        details.append("changed since")
    return " · ".join(details)


def link_of(place: Passage | Citation) -> str | None:
    """Its original's address, if a browser may be sent there."""
    return place.url if re.fullmatch(r"https?://[!-~]+", place.url) else None


def full_name_of(place: Passage | Citation) -> str:
    """Both, as in `Sales > Q1 · row 12 · /docs/sales.xlsx`."""
    return " · ".join(filter(None, [title_of(place), whereabouts(place)]))


def without_folders(place: Place) -> Place:
    """A copy to pass on, since an absolute path tells of its owner's machine."""
    copy = type(place)()
    copy.MergeFromString(place.SerializeToString())
    folder = folder_of(place.source) if is_absolute(place.source) else ""
    copy.document_id = without_alias(place.document_id.removeprefix(folder))
    copy.source = without_alias(place.source.removeprefix(folder))
    return copy


def quote_of(citation: Citation) -> str:
    """As it is shown. A table's row goes without its bars: `Pier: East · Depth: 9`."""
    if not citation.row:
        return citation.quote
    cells = (cell.strip().replace(r"\|", "|") for cell in CELL_BORDER.split(citation.quote))
    return " · ".join(filter(None, cells))


def time_of(citation: Citation) -> str:
    """In its recording. Empty where there is none."""
    return clock(citation.start_ms) if citation.HasField("start_ms") else ""


def when_said(citation: Citation) -> str:
    return f"{written(citation.date) if citation.date else ''} {time_of(citation)}".strip()


def _row(place: Passage | Citation) -> list[str]:
    return [f"row {place.row}"] if isinstance(place, Citation) and place.row else []


def _position(place: Passage | Citation) -> list[str]:
    if place.HasField("start_ms"):
        time = clock(place.start_ms, padded=True)
        return [f"{time}, {place.speaker}" if place.speaker else time]
    unit = (
        "slide"
        if format_of(file_of(place.document_id, place.source)) in ("pptx", "odp")
        else "page"
    )
    return [f"{unit} {place.page}"] if place.page else []
