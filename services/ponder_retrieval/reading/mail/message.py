"""Writes a message as a mail program shows it: who wrote and when, then their own words."""

from collections.abc import Iterator
from contextlib import suppress
from email.message import EmailMessage
from urllib.parse import unquote

from ponder.errors import InvalidInput
from ponder.v1.documents_pb2 import DATE_SOURCE_MAIL_HEADER, Document
from ponder_retrieval.reading import rtf
from ponder_retrieval.reading.decoding import decode
from ponder_retrieval.reading.draft import Draft
from ponder_retrieval.reading.html.blocks import Block, Kind, write
from ponder_retrieval.reading.html.flow import blocks_of
from ponder_retrieval.reading.html.parsing import parse, parse_saved
from ponder_retrieval.reading.mail.headers import header, people, sent_at
from ponder_retrieval.reading.mail.parts import Encrypted, Parts, content_id, member, payload
from ponder_retrieval.reading.mail.plain import lines_of, paragraphs_of
from ponder_retrieval.reading.mail.quotes import without_history
from ponder_retrieval.reading.members import Member

_ARMOUR = b"-----BEGIN PGP MESSAGE-----"


def document_of(message: EmailMessage) -> Document:
    try:
        parts = _parts(message)
    except Encrypted:
        raise InvalidInput(
            "It is encrypted. Open it in your mail program, and save a decrypted copy."
        ) from None
    subject, sent = header(message, "Subject"), sent_at(message)
    shown = {
        **{name: people(message, name) for name in ("From", "To", "Cc", "Bcc")},
        "Date": f"{sent:%A}, {sent.day} {sent:%B %Y %H:%M %z}" if sent else header(message, "Date"),
        "Subject": subject,
        "Attachments": ", ".join(member(part).name for part in parts.attached),
    }
    draft = Draft()
    draft.paragraph("\n".join(f"{name}: {value}" for name, value in shown.items() if value))
    _write_body(draft, message, parts)
    document = draft.document(subject)
    known = {"from": shown["From"], "to": shown["To"], "date": sent and sent.isoformat()}
    document.metadata.update({name: value for name, value in known.items() if value})
    if sent:
        document.date, document.date_source = sent.date().isoformat(), DATE_SOURCE_MAIL_HEADER
    return document


def attachments_of(message: EmailMessage) -> Iterator[Member]:
    with suppress(Encrypted):  # The message's own outcome says so.
        yield from map(member, _parts(message).attached)


def _parts(message: EmailMessage) -> Parts:
    parts = Parts(message)
    if any(payload(part).lstrip().startswith(_ARMOUR) for part in parts.body):
        raise Encrypted
    return parts


def _write_body(draft: Draft, message: EmailMessage, parts: Parts) -> None:
    lines = [line for part in parts.body for line in _lines(part, draft)]
    answers = "In-Reply-To" in message or "References" in message
    own = without_history(lines, header(message, "Subject"), answers=answers)
    draft.leave_out("quoted message", int(len(own) < len(lines)))
    draft.leave_out("picture", parts.unplaced_logos)
    # A large picture in the body is read as an attachment.
    attached = {f"cid:{content_id(part)}" for part in parts.attached}
    write(draft, paragraphs_of([line for line in own if unquote(line.address) not in attached]))


def _lines(part: EmailMessage, draft: Draft) -> Iterator[Block]:
    """An empty one ends a paragraph."""
    content, charset = payload(part), part.get_content_charset("")
    match part.get_content_type():
        case "text/html":
            page = parse(decode(content, charset)) if charset else parse_saved(content)
            for block in blocks_of(page, draft):
                # Mail programs use <pre> for any text that they have wrapped themselves.
                if block.kind is Kind.PARAGRAPH or (block.kind is Kind.CODE and block.quote):
                    yield from lines_of(block.text, block.quote)
                else:
                    yield block
                yield Block(Kind.PARAGRAPH, quote=block.quote)
        case "text/rtf":
            document = rtf.read(content)
            for warning in document.warnings.values:
                draft.warn(warning)
            yield from lines_of(document.text + "\n")
        case _:
            flowed = str(part.get_param("format")).lower() == "flowed"
            deletes_space = str(part.get_param("delsp")).lower() == "yes"
            text = decode(content, charset) + "\n"
            yield from lines_of(text, flowed=flowed, deletes_space=deletes_space)
