"""An organisation as a whole. One exists by having a key, so it can only be erased."""

from starlette.responses import Response

from ponder.calls import current_call
from ponder.errors import NotFound
from ponder.v1.http_pb2 import ErasedOrganisation
from ponder.v1.orchestration_pb2 import OrchestrationServiceDeleteOrganisationRequest
from ponder.v1.retrieval_pb2 import RetrievalServiceDeleteOrganisationRequest
from ponder_gateway.exchange import Exchange, reply
from ponder_gateway.operations import PURGE_SECONDS, Operations

operations = Operations()


@operations.add(
    "DELETE",
    "/api/organisations/{name}",
    replies={200: ErasedOrganisation},
    credential="key or service token",
    seconds=PURGE_SECONDS,
)
async def erase_organisation(exchange: Exchange) -> Response:
    """Erase all that an organisation has, from every store.

    It needs an admin of that organisation, or the service token. If it fails, send it again.

    Revoke its keys first, or they can add data again. Backups, traces and logs are not reached.
    """
    organisation, peers = current_call().organisation, exchange.runtime.peers
    if exchange.name != organisation:
        raise NotFound(f"This key is of the organisation {organisation}, and can erase no other.")
    # Documents first: without them no new run can start, and outlast the erasure.
    library = await peers.retrieval.DeleteOrganisation(RetrievalServiceDeleteOrganisationRequest())
    history = await peers.orchestration.DeleteOrganisation(
        OrchestrationServiceDeleteOrganisationRequest()
    )
    return reply(ErasedOrganisation(documents=library.documents, runs=history.runs))
