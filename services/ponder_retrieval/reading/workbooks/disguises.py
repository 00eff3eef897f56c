"""Programs export all sorts of files under Excel's extensions, because Excel opens them."""

import io
import re
from zipfile import ZipFile

from ponder.errors import InvalidInput
from ponder_retrieval.reading.office.package import COMPOUND_FILE

_BARE_RECORDS = re.compile(rb"\x09[\x00\x02\x04\x08][\x04-\x10]\x00")  # Before Excel 5.
_BINARY_WORKBOOK = "xl/workbook.bin"


def format_in(content: bytes) -> str:
    """The module that reads it, going by what it holds."""
    if content.startswith(COMPOUND_FILE) or _BARE_RECORDS.match(content):
        return "xls"
    if content.startswith(b"PK\x03\x04"):
        names = ZipFile(io.BytesIO(content)).namelist()
        if _BINARY_WORKBOOK in names:
            raise InvalidInput("It is a binary .xlsb workbook. Save it as .xlsx.")
        return "ods" if "content.xml" in names else "xlsx"
    start = content[:4096].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n").lower()
    if start.startswith(b"mime-version:"):
        raise InvalidInput("It is a web archive, not a workbook. Save it as .xlsx.")
    if not re.match(
        rb"<(?:[?!]|(?:\w+:)?workbook|html|head|meta|style|body|div|table|h\d|p>)", start
    ):
        return "csv"
    return "workbooks.xml_2003" if re.search(rb"<(?:\w+:)?workbook[\s>]", start) else "html"
