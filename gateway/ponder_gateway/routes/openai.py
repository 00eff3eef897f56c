"""OpenAI's routes, for chat front ends and its SDKs."""

from starlette.responses import Response

from ponder.calls import within
from ponder.v1.openai_pb2 import ChatCompletion, ChatCompletionRequest, ChatModel, ChatModelList
from ponder_gateway.asking import AttendedRun
from ponder_gateway.completions.chores import chore_reply
from ponder_gateway.completions.models import collection_of, collections_by_model, described
from ponder_gateway.completions.reading import decode, question_of
from ponder_gateway.completions.replies import Completion
from ponder_gateway.exchange import IDEMPOTENCY_KEY, Exchange, reply
from ponder_gateway.operations import CALL_SECONDS, Operations

operations = Operations()


@operations.add(
    "POST",
    "/v1/chat/completions",
    body=ChatCompletionRequest,
    replies={200: ChatCompletion},
    streams="completion",
    headers=IDEMPOTENCY_KEY,
    seconds=None,
)
async def create_chat_completion(exchange: Exchange) -> Response:
    """Answer the last of a chat's messages, as OpenAI's API does.

    The thinking is `reasoning_content`. The content is sent only once it is verified, and ends with
    its sources. A dropped connection cancels the run, unless it has an `Idempotency-Key`.

    The question is text, of up to 2,000 characters. The last 20 turns before it settle what it
    means, so edited and regenerated chats work. `system`, `developer` and `tool` messages, `tools`
    and sampling options are ignored. A user's chats that open with the same question are filed as
    one conversation. A run that fails in mid-stream ends it with an `error` chunk.

    The stock title prompts of Open WebUI, LibreChat, LobeChat and Continue start no run, and get
    the chat's first line. Open WebUI's prompts for tags, suggestions and web queries get empty
    lists. A prompt of your own is taken for a question, so give it to another model.
    """
    request = await exchange.decoded(decode)
    with within(CALL_SECONDS):
        collection = await collection_of(exchange.runtime, request.model)

    async def complete() -> Response:
        source = chore_reply(request) or await AttendedRun.begin(
            exchange.runtime, question_of(request, collection), exchange.idempotency_key
        )
        completion = Completion(request, source)
        return completion.streamed() if request.stream else await completion.whole()

    return await exchange.while_connected(complete())


@operations.add("GET", "/v1/models", replies={200: ChatModelList})
async def list_models(exchange: Exchange) -> Response:
    """List the models: `ponder` for every collection, and `ponder:NAME` for each."""
    models = await collections_by_model(exchange.runtime)
    return reply(ChatModelList(object="list", data=map(described, models)))


@operations.add("GET", "/v1/models/{id}", replies={200: ChatModel})
async def get_model(exchange: Exchange) -> Response:
    """Read a model."""
    await collection_of(exchange.runtime, exchange.id)
    return reply(described(exchange.id))
