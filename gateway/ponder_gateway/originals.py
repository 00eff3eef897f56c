"""Serves files that anyone may have written, without lending them the gateway's origin."""

import mimetypes
import re
from collections.abc import AsyncIterator
from urllib.parse import quote

from starlette.responses import Response, StreamingResponse

from ponder.conventions.formats import TEXTUAL, format_of, path_of
from ponder.v1.retrieval_pb2 import GetOriginalResponse


async def original_response(name: str, parts: AsyncIterator[GetOriginalResponse]) -> Response:
    first = await anext(parts)  # Now, while a failure can still be a problem document.
    kind = format_of(name) if first.is_file else "text"
    # HTML and XML are shown as their source. A page that made a blob of them would run them.
    media_type, disposition = "text/plain", "inline"
    if kind == "pdf":
        media_type = "application/pdf"
    elif kind and kind not in TEXTUAL:
        media_type = mimetypes.guess_type(name)[0] or "application/octet-stream"
        disposition = "attachment"
    file_name = re.sub(r"[\x00-\x1f]", "_", path_of(name).name)[-200:] or "document"
    file_name += "" if first.is_file else ".txt"
    headers = {
        "Content-Length": str(first.size),
        "Content-Disposition": f"{disposition}; filename*=UTF-8''{quote(file_name, safe='')}",
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "no-store",  # A purge cannot reach a browser's cache.
    }
    if kind != "pdf":  # Browsers' PDF viewers refuse to open in a sandbox.
        headers["Content-Security-Policy"] = "sandbox; default-src 'none'"

    async def content() -> AsyncIterator[bytes]:
        yield first.content
        async for part in parts:
            yield part.content

    return StreamingResponse(content(), headers=headers, media_type=media_type)
