"""What counts as a meeting, and what as a mail."""

import re

from ponder.conventions.formats import file_of, format_of, path_of
from ponder.text import words
from ponder.text.speech import is_spoken
from ponder.v1.documents_pb2 import Passage

GATHERINGS = frozenset(
    """meeting call session standup sync retro telecon telcon plenum recording transcript minutes
    interview hearing""".split()  # noqa: SIM905
)
_MINUTED = re.compile(
    r"(?i)(?:^|> )(?:minutes|attendees|apologies|action items|meeting (?:notes|summary))\b"
)


def is_of_meeting(passage: Passage) -> bool:
    """Minutes that name no speakers are known by their date, and their name or their headings."""
    if is_spoken(passage) or not passage.date or is_mail(passage.document_id, passage.source):
        return is_spoken(passage)
    named = " ".join(words(f"{passage.title} {path_of(passage.document_id).stem}"))
    called = not GATHERINGS.isdisjoint(named.replace("on call", "").split())
    return called or bool(_MINUTED.search(passage.section))


def is_mail(document_id: str, source: str = "") -> bool:
    return format_of(file_of(document_id, source)) in ("eml", "msg")
