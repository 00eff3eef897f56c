"""Where the last `ponder ask` left off. The server knows, so a command keeps no state."""

from ponder.client import Client
from ponder.errors import NotFound
from ponder.v1.conversations_pb2 import Turn


async def last_turn(client: Client, conversation_id: str | None = None) -> tuple[str, Turn]:
    """A conversation's id and last turn. With no id, of the one that the caller last asked in."""
    if not conversation_id:
        if (latest := await client.latest_conversation()) is None:
            raise NotFound('You have not asked anything yet. Begin with `ponder ask "QUESTION"`.')
        conversation_id = latest.id
    return conversation_id, (await client.get_conversation(conversation_id)).turns[-1]
