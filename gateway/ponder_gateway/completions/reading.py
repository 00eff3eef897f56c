"""From a request's messages to a question."""

import hashlib
import json
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from ponder.calls import current_call
from ponder.codec import from_json
from ponder.conventions.questions import ALL_COLLECTIONS, MAX_HISTORY_TURNS, MAX_QUERY_CHARACTERS
from ponder.errors import InvalidInput
from ponder.v1.openai_pb2 import ChatCompletionRequest, ChatMessage
from ponder.v1.search_pb2 import EarlierTurn, Question
from ponder_gateway.asking import look_anywhere_by_default
from ponder_gateway.completions.wording import read_back

# How front ends keep the thinking in a reply that they send back.
_THINKING = re.compile(r'\s*(?:<think>.*?</think>|<details type="reasoning".*?</details>)', re.S)


def decode(body: Any) -> ChatCompletionRequest:
    """OpenAI's fields are many and growing, so only a misspelling of Ponder's own is an error."""
    if isinstance(body, dict):
        from_json({"ponder": body.get("ponder")}, ChatCompletionRequest)
        if isinstance(body.get("messages"), list):
            body = body | {"messages": list(map(_in_parts, body["messages"]))}
    request = from_json(body, ChatCompletionRequest, strict=False)
    if not request.model:
        raise InvalidInput("model is missing. /v1/models lists them.", field="model")
    if request.HasField("n") and request.n != 1:
        raise InvalidInput("n must be 1: a question has one verified answer.", field="n")
    return request


def _in_parts(message: Any) -> Any:
    if isinstance(message, dict) and isinstance(text := message.get("content"), str):
        return message | {"content": [{"type": "text", "text": text}]}
    return message


def text_of(message: ChatMessage) -> str:
    return "\n".join(part.text for part in message.content if part.type == "text").strip()


def wants_json(request: ChatCompletionRequest) -> bool:
    return request.response_format.type not in ("", "text")


def question_of(request: ChatCompletionRequest, collection: str) -> Question:
    if wants_json(request):
        raise InvalidInput(
            "response_format must be text: answers are Markdown. "
            "The reply's `ponder` field has the answer and its citations as JSON.",
            field="response_format",
        )
    if request.ponder.query or request.ponder.HasField("history"):
        field = "ponder.query" if request.ponder.query else "ponder.history"
        raise InvalidInput(f"{field} is taken from messages. Leave it out.", field=field)
    messages = request.messages
    asked = [at for at, message in enumerate(messages) if message.role == "user"]
    if not asked:
        raise InvalidInput("messages has none from the user. Ask a question.", field="messages")

    question = Question()
    question.CopyFrom(request.ponder)
    question.query = _checked_query(messages[asked[-1]], f"messages[{asked[-1]}].content")
    if collection != ALL_COLLECTIONS and not question.filter.HasField("collections"):
        question.filter.collections.values.append(collection)
    # Whoever names a conversation and repeats none of it means the one that is stored.
    if asked[:-1] or not question.conversation_id:
        question.history.SetInParent()
        for at, until in pairwise(asked[-MAX_HISTORY_TURNS - 1 :]):
            if text_of(messages[at]):
                question.history.values.append(_turn(messages[at], messages[at:until]))
    if not question.conversation_id:
        # Chats that open alike are filed together, so only a named one has a scope to keep.
        look_anywhere_by_default(question)
        question.conversation_id = _conversation_id(request, messages[asked[0]])
    return question


def _checked_query(message: ChatMessage, field: str) -> str:
    if other := next((part for part in message.content if part.type != "text"), None):
        raise InvalidInput(
            f"{field} has a part of type {other.type[:40]!r}, and Ponder reads only text here. "
            "Ask in words, and add a file with `ponder ingest`.",
            field=field,
        )
    query = text_of(message)
    if not query:
        raise InvalidInput(f"{field} is blank. Ask a question.", field=field)
    if len(query) > MAX_QUERY_CHARACTERS:
        raise InvalidInput(
            f"{field} has {len(query):,} characters, and a question may have "
            f"{MAX_QUERY_CHARACTERS:,}. Add a long text with `ponder ingest`, then ask about it.",
            field=field,
        )
    return query


def _turn(asked: ChatMessage, following: Sequence[ChatMessage]) -> EarlierTurn:
    """Of several replies, as around a tool's call, the last is the answer."""
    replies = (text_of(message) for message in reversed(following) if message.role == "assistant")
    text = next(filter(None, replies), "")
    if thinking := _THINKING.match(text):
        text = text[thinking.end() :].lstrip()
    turn = read_back(text[:MAX_QUERY_CHARACTERS])
    turn.query = text_of(asked)[:MAX_QUERY_CHARACTERS]
    return turn


def _conversation_id(request: ChatCompletionRequest, opening: ChatMessage) -> str:
    """It only files a chat's runs together. What a question follows is in its own request."""
    identity = json.dumps([current_call().user, request.user, text_of(opening)])
    return hashlib.sha256(identity.encode()).hexdigest()[:32]
