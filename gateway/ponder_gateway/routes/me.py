"""The caller, as the server knows them."""

from starlette.responses import Response

from ponder.calls import current_call
from ponder.conventions.formats import EXTENSIONS, refusals
from ponder.conventions.recordings import is_recording
from ponder.v1.http_pb2 import Me
from ponder_gateway.exchange import MIB, Exchange, reply
from ponder_gateway.operations import Operations

operations = Operations()


@operations.add("GET", "/api/me", replies={200: Me})
async def get_me(exchange: Exchange) -> Response:
    """Who you are, and what this server takes."""
    call, settings = current_call(), exchange.runtime.settings
    me = Me(
        organisation=call.organisation,
        user=call.user,
        role=call.role,
        keys_required=exchange.runtime.callers.must_authenticate,
        trace_url=settings.ponder_trace_url,
        max_upload_bytes=settings.ponder_max_upload_mb * MIB,
        extensions=EXTENSIONS,
        refusals=refusals(),
        recording_extensions=[each for each in EXTENSIONS if is_recording(f"a{each}")],
        max_recording_bytes=settings.ponder_max_recording_mb * MIB,
    )
    return reply(me)
