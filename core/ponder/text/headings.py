"""How a passage is shown to models and to people."""

from textwrap import shorten

from ponder.text.speech import as_turns
from ponder.v1.documents_pb2 import Passage


def with_heading(passage: Passage) -> str:
    """The passage as models read it: a passage rarely repeats what its document is about."""
    heading = heading_of(passage.title, passage.section)
    text = as_turns(passage)
    text = f"{passage.table_header}\n{text}" if passage.table_header else text
    return f"{heading}: {text}" if heading else text


def heading_of(title: str, section: str) -> str:
    """Cut by bytes, so that in no script can it fill the embedder's window."""
    heading = " > ".join(part for part in (title, section) if part)
    return heading.encode()[:200].decode(errors="ignore")


def nearest_heading(section: str) -> str:
    """The last of `Setup > Proxy`."""
    return section.rpartition(" > ")[2]


def label(passage: Passage) -> str:
    """How thinking refers to a passage: by its heading, or else its first words."""
    name = heading_of(passage.title, passage.section) or passage.text
    short = shorten(name, 60, placeholder="…")
    return f"“{name[:60] if short == '…' else short}”"
