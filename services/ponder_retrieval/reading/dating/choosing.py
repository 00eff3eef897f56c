"""Finds a document's date, and those of its parts.

What the caller gave is trusted first, then what somebody called it, what it says itself, where it
was filed, and last what a program noted, since saving or exporting a file changes that.
"""

import re
from collections.abc import Iterator
from datetime import date

from ponder.conventions.days import checked_day
from ponder.conventions.meetings import is_mail
from ponder.v1 import documents_pb2 as pb
from ponder_retrieval.reading.dating import names, opening, parts

# A reader sets these, since they are not in the text.
_FROM_THE_FILE = (pb.DATE_SOURCE_MAIL_HEADER, pb.DATE_SOURCE_PROPERTIES)
_ATTACHED = re.compile(r"(.*\.(?:eml|msg))#", re.IGNORECASE | re.DOTALL)


def take_given_date(document: pb.Document) -> None:
    """Of a caller's document. Raises InvalidInput."""
    document.ClearField("date_source")
    if document.HasField("date"):
        give_date(document, checked_day(document.date, "date", with_time=True))


def give_date(document: pb.Document, day: str) -> None:
    """Unless its caller has already."""
    if document.date_source != pb.DATE_SOURCE_CALLER:
        document.date, document.date_source = day, pb.DATE_SOURCE_CALLER


def message_of(document_id: str) -> str:
    """The id of the message that it is attached to, if it is."""
    found = _ATTACHED.match(document_id)
    return found[1] if found else ""


def lend_date(message: pb.Document, attachment: pb.Document) -> None:
    """Unless it has one of its own. The header's is in the metadata, whatever a caller gave."""
    if not attachment.date and (day := opening.in_metadata(message)):
        attachment.date, attachment.date_source = day.isoformat(), pb.DATE_SOURCE_MAIL_HEADER


def add_dates(document: pb.Document) -> None:
    """It has its outline. Doing so again changes nothing."""
    parts.date_parts(document)
    if document.date_source == pb.DATE_SOURCE_CALLER:
        return
    noted = {
        s: date.fromisoformat(document.date) for s in _FROM_THE_FILE if s == document.date_source
    }
    found = next(((day, source) for day, source in _by_trust(document, noted) if day), None)
    document.ClearField("date")
    document.ClearField("date_source")
    if found:
        document.date, document.date_source = found[0].isoformat(), found[1]


def _by_trust(
    document: pb.Document, noted: dict[pb.DateSource.ValueType, date]
) -> Iterator[tuple[date | None, pb.DateSource.ValueType]]:
    if is_mail(document.id, document.source):
        yield noted.get(pb.DATE_SOURCE_MAIL_HEADER), pb.DATE_SOURCE_MAIL_HEADER
    yield opening.in_metadata(document), pb.DATE_SOURCE_CALLER
    # Wikis write the day of the last edit into a page's front matter.
    yield names.in_name(document), pb.DATE_SOURCE_NAME
    yield opening.in_front_matter(document), pb.DATE_SOURCE_FRONT_MATTER
    yield opening.in_heading(document), pb.DATE_SOURCE_HEADING
    if latest := max((part.date for part in document.outline.parts), default=""):
        yield date.fromisoformat(latest), pb.DATE_SOURCE_HEADING
    yield names.in_folder(document), pb.DATE_SOURCE_NAME
    for source, day in noted.items():  # An attachment has its message's.
        yield day, source
