"""What front ends ask of a model for their own use, such as a chat's title.

These are known by the front ends' stock prompts, and are no questions about the documents.
"""

import json
import re

from ponder.v1.openai_pb2 import ChatCompletionRequest
from ponder_gateway.completions.reading import text_of, wants_json

TITLE_CHARACTERS = 50
UNTITLED = "New chat"

_ASKS_FOR_A_TITLE = re.compile(
    r"5-word-or-less title for the conversation"  # LibreChat
    r"|concise title in the detected language"
    r"|reply with a title for the chat"  # Continue
    r"|conversation summarizer\. Generate a concise title"  # LobeChat
    r"|将用户的会话总结为.{0,20}标题"
)
_OPENING = re.compile(r"^[ \t]*user: *(\S.*)", re.IGNORECASE | re.MULTILINE)
# Open WebUI's begin alike, and show the JSON that they want.
_TASK = re.compile(r'### Task:.*?\{\s*"(title|tags|follow_ups|queries|text)"\s*:', re.DOTALL)
_TASK_INPUT = "<chat_history>"
_NOTHING_TO_SUGGEST = {"tags": [], "follow_ups": [], "queries": [], "text": ""}


def chore_reply(request: ChatCompletionRequest) -> str | None:
    """None unless the request is one."""
    if not request.messages:
        return None
    last = text_of(request.messages[-1])
    instructions, has_input, chat = last.partition(_TASK_INPUT)
    if has_input and (task := _TASK.match(instructions)):
        wanted = task[1]
        found = _title(chat) if wanted == "title" else _NOTHING_TO_SUGGEST[wanted]
        return json.dumps({wanted: found}, ensure_ascii=False)
    prompts = [text_of(message) for message in request.messages[:1] if message.role == "system"]
    if not any(_ASKS_FOR_A_TITLE.search(prompt[:300]) for prompt in (last, *prompts)):
        return None
    title = _title(last)
    return json.dumps({"title": title}, ensure_ascii=False) if wants_json(request) else title


def _title(prompt: str) -> str:
    """The chat's first question, as Ponder's own history has it, or else the text to be named."""
    opening = _OPENING.search(prompt)
    text = opening[1] if opening else prompt.partition("\n\n")[2].strip().partition("\n")[0]
    title = " ".join(re.sub(r"\*\*|\[\d+\]", "", text[:500]).split())
    if len(title) > TITLE_CHARACTERS:
        cut = title[:TITLE_CHARACTERS]
        return f"{cut.rpartition(' ')[0] or cut[:-1]}…"
    return title or UNTITLED
