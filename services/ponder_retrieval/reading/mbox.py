"""Takes a mailbox apart into its messages."""

import re
from collections.abc import Iterator
from email.message import EmailMessage
from itertools import chain, pairwise

from ponder.errors import InvalidInput
from ponder_retrieval.reading.mail.headers import END_OF_HEADERS, file_name, header, parse, sent_at
from ponder_retrieval.reading.members import Member

_HEADER = rb"[!-9;-~]+:"
# A sentence that starts with "From" is not always escaped, but has no time and no header after it.
_SEPARATOR = re.compile(
    rb"From (?<![^\r\n\xbf]From )(?:\S*+ *+|(?=[^\r\n]*\d:\d\d)(?=[^\r\n]*\d{4})[^\r\n]*+)"
    rb"[\r\n]++(?=>?From |%b)" % _HEADER
)
_ESCAPED = re.compile(rb"(?<=[\r\n])>(>*From )")
_DELETED = re.compile(r"[\da-f]{3}[89a-f]", re.I)


def members(content: bytes) -> Iterator[Member]:
    edges = chain([(0, 0)], (line.span() for line in _SEPARATOR.finditer(content)), [(None, None)])
    found = False
    for (_, start), (end, _) in pairwise(edges):
        message = _ESCAPED.sub(rb"\1", content[start:end]).rstrip(b"\r\n") + b"\n"
        if not re.match(rb"(?:From |%b)" % _HEADER, message):
            continue
        found = True
        headers = parse(END_OF_HEADERS.split(message, maxsplit=1)[0], only_headers=True)
        # Thunderbird only marks a deleted message, until the folder is compacted.
        if not _DELETED.fullmatch(header(headers, "X-Mozilla-Status")):
            yield Member(_name(headers), message)
    if not found:
        raise InvalidInput("It is not a mailbox: it has no messages. Export it again as mbox.")


def _name(headers: EmailMessage) -> str:
    sent = sent_at(headers)
    subject = file_name(header(headers, "Subject")) or "No subject"
    return f"{sent:%Y-%m-%d %H%M} {subject}.eml" if sent else f"{subject}.eml"
