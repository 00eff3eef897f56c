"""Conversations. One is started and continued by asking."""

from starlette.responses import Response

from ponder.v1.conversations_pb2 import Conversation
from ponder.v1.orchestration_pb2 import (
    DeleteConversationRequest,
    GetConversationRequest,
    ListConversationsRequest,
    ListConversationsResponse,
)
from ponder_gateway.exchange import Exchange, reply
from ponder_gateway.operations import Operations

operations = Operations()


@operations.add(
    "GET",
    "/api/conversations",
    query=ListConversationsRequest,
    replies={200: ListConversationsResponse},
)
async def list_conversations(exchange: Exchange) -> Response:
    """List your conversations or, for an admin, everyone's: the most recently continued first."""
    request = exchange.query(ListConversationsRequest)
    return reply(await exchange.runtime.peers.orchestration.ListConversations(request))


@operations.add(
    "GET", "/api/conversations/{id}", query=GetConversationRequest, replies={200: Conversation}
)
async def get_conversation(exchange: Exchange) -> Response:
    """Read a conversation: each question, how it was understood, its searches and its answer."""
    request = exchange.query(GetConversationRequest)
    request.id = exchange.id
    return reply((await exchange.runtime.peers.orchestration.GetConversation(request)).conversation)


@operations.add(
    "DELETE", "/api/conversations/{id}", query=DeleteConversationRequest, replies={204: None}
)
async def delete_conversation(exchange: Exchange) -> Response:
    """Delete a conversation, with all of its runs."""
    request = exchange.query(DeleteConversationRequest)
    request.id = exchange.id
    await exchange.runtime.peers.orchestration.DeleteConversation(request)
    return Response(status_code=204)
