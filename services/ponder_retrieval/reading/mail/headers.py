"""Parses a message, and gives its headers as a mail program shows them."""

import re
from contextlib import suppress
from datetime import datetime
from email import policy
from email.headerregistry import (
    ContentDispositionHeader,
    ContentTransferEncodingHeader,
    ContentTypeHeader,
    HeaderRegistry,
)
from email.message import EmailMessage
from email.parser import BytesParser
from email.utils import parsedate_to_datetime
from typing import Any, cast

from ponder.errors import InvalidInput
from ponder_retrieval.reading.decoding import decode
from ponder_retrieval.reading.draft import one_line
from ponder_retrieval.reading.limits import too_deep

END_OF_HEADERS = re.compile(rb"\n\r?\n|\r\r(?!\n)")
_NOT_IN_A_FILE_NAME = re.compile(r'[\x00-\x1f/\\:*?"<>|#]')
_LONGEST_NAME = 100


class _Forgiving(policy.EmailPolicy):
    def header_fetch_parse(self, name: str, value: str) -> Any:
        """Older programs wrote headers as bare bytes, in whichever encoding they liked."""
        if re.search("[\udc80-\udcff]", value):
            with suppress(InvalidInput):
                value = decode(value.encode("utf-8", "surrogateescape"))
        return super().header_fetch_parse(name, value)


def _registry() -> HeaderRegistry:
    """Addresses and dates stay text: parsed, a malformed one would be lost or would raise."""
    registry = HeaderRegistry(use_default_map=False)
    registry.map_to_type("content-type", cast(Any, ContentTypeHeader))
    registry.map_to_type("content-disposition", cast(Any, ContentDispositionHeader))
    registry.map_to_type("content-transfer-encoding", cast(Any, ContentTransferEncodingHeader))
    return registry


POLICY = _Forgiving(header_factory=_registry(), refold_source="none")


def parse(content: bytes, *, only_headers: bool = False) -> EmailMessage:
    try:
        return cast(EmailMessage, BytesParser(policy=POLICY).parsebytes(content, only_headers))
    except RecursionError:
        raise too_deep() from None


def header(message: EmailMessage, name: str) -> str:
    values = map(one_line, message.get_all(name, []))
    return ", ".join(dict.fromkeys(filter(None, values)))


def people(message: EmailMessage, name: str) -> str:
    """Names keep their quotation marks only where a comma would make two people of one."""
    return re.sub(r'"([^"]*)"', lambda n: n[0] if "," in n[1] else n[1], header(message, name))


def sent_at(message: EmailMessage) -> datetime | None:
    written = one_line(message.get("Date", ""))
    for parser in parsedate_to_datetime, datetime.fromisoformat:
        with suppress(ValueError, OverflowError):
            return parser(written)
    return None


def file_name(words: str) -> str:
    return one_line(_NOT_IN_A_FILE_NAME.sub(" ", words))[:_LONGEST_NAME].strip(" .")
