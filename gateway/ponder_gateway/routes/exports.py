"""A run as a file to keep."""

import asyncio
import re
import unicodedata
from urllib.parse import quote

from starlette.responses import Response

from ponder.codec import word_for
from ponder.v1.http_pb2 import ExportFormat, ExportOptions
from ponder.v1.orchestration_pb2 import GetRunRequest
from ponder.v1.runs_pb2 import Run
from ponder_gateway.exchange import Exchange
from ponder_gateway.exports import html, markdown, pdf, spreadsheet
from ponder_gateway.exports.report import report_of
from ponder_gateway.operations import Operations

_MEDIA_TYPES = {
    "md": "text/markdown",
    "html": "text/html",
    "pdf": "application/pdf",
    "csv": "text/csv",
}
_RENDERERS = {"md": markdown.render, "html": html.render, "pdf": pdf.render}
_NAME_LENGTH = 55  # characters, which in any script fit a file system's 255 bytes

operations = Operations()


@operations.add(
    "GET", "/api/runs/{id}/export", query=ExportOptions, replies={200: tuple(_MEDIA_TYPES.values())}
)
async def export_run(exchange: Exchange) -> Response:
    """Download a run's answer with its citations, its rows, or an agentic search's passages.

    It has the question, the verdict, the answer with a flag after each unsupported section, and
    each citation with its quote and place. It holds no raw HTML, image or outside link. A run with
    no answer yet is a 409, and so is a CSV of no rows.

    A CSV has the rows that are shown, and its name says if there were more. A cell that could run
    as a formula gets an apostrophe first. A spreadsheet may still drop leading zeros.

    A PDF's own fonts cover Latin, Greek, Cyrillic, Arabic, Hebrew, Chinese, Japanese, Korean, Thai,
    Lao, Khmer, Armenian, Georgian, Ethiopic and the main Indic scripts. Emoji, Myanmar and the rest
    need fonts on the server, or are written as `[U+12000]`. Arabic and Persian are monospaced
    unless the server has DejaVu Sans or Arial. Text that is copied from a PDF can be garbled in
    Urdu, in lam-alef, and where marks are stacked.
    """
    extension = word_for(ExportFormat, exchange.query(ExportOptions).format) or "md"
    request = GetRunRequest(run_id=exchange.id)
    run = (await exchange.runtime.peers.orchestration.GetRun(request)).run
    content = await asyncio.to_thread(_rendered, run, extension)
    headers = {
        "Content-Disposition": _attachment(run, extension),
        "Content-Security-Policy": html.POLICY,
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "no-store",  # A purge cannot reach a browser's cache.
    }
    return Response(content, headers=headers, media_type=_MEDIA_TYPES[extension])


def _rendered(run: Run, extension: str) -> bytes:
    return spreadsheet.render(run) if extension == "csv" else _RENDERERS[extension](report_of(run))


def _attachment(run: Run, extension: str) -> str:
    """Named after the question. Clients such as curl read only the ASCII name."""
    spaced = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in run.search.query)
    plain = f"ponder-{run.search.run_id[:8]}"
    name = re.sub(" +", "-", spaced.lower().strip())[:_NAME_LENGTH].rstrip("-") or plain
    ending, working = f".{extension}", run.answer.working
    if extension == "csv" and working.row_count > len(working.rows):
        # A line that said so in the file would pass for a row.
        ending = f"-first-{len(working.rows)}-of-{working.row_count}{ending}"
    return (
        f'attachment; filename="{name if name.isascii() else plain}{ending}"; '
        f"filename*=UTF-8''{quote(name)}{ending}"
    )
