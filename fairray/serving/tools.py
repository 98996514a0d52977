"""Tools and JSON replies, by prompting alone: decoding is not constrained.

Calls are in the form that Qwen, SmolLM and Hermes models are trained on.
"""

import json
import re
import secrets
from contextlib import suppress

from fairray.data.records import Conversation, Message
from fairray.serving.errors import ApiError, unsupported
from fairray.serving.protocol import ChatMessage, ChatRequest, Json, as_message

CALL, END = "<tool_call>", "</tool_call>"
TOOLS = f"""You can call these functions:
<tools>
%s
</tools>
To call one, write {CALL}{{"name": NAME, "arguments": OBJECT}}{END}."""
JSON = "Reply with one JSON object, and with nothing else."

_CALLS = re.compile(rf"{CALL}(.*?)(?:{END}|\Z)", re.DOTALL)


def prompt(request: ChatRequest, can_force_start: bool) -> tuple[Conversation, str]:
    """The conversation with instructions on the reply's format, and the reply's forced start."""
    if not all(turn.is_text for turn in request.messages):
        raise unsupported("messages", "this server's model reads text alone")
    instructions, start, form = [], "", request.response_format
    try:
        functions = [tool["function"] for tool in request.tools]
        choice, names = request.tool_choice, [function["name"] for function in functions]
        if isinstance(choice, dict):
            name = names[names.index(choice["function"]["name"])]
            start = f'{CALL}\n{{"name": {json.dumps(name)}, "arguments":'
        messages = [_with_calls(turn) for turn in request.messages]
    except (KeyError, TypeError, ValueError):
        message = "Every tool and call must be a named `function`, and a choice one of the tools."
        raise ApiError(400, message, "invalid_value", "tools") from None
    if any(each.get("strict") for each in (*functions, form.json_schema)):
        raise unsupported("strict", "this server does not constrain a reply to a schema")

    if functions and choice != "none":
        instructions.append(TOOLS % "\n".join(map(json.dumps, functions)))
        start = start or (f"{CALL}\n" if choice == "required" else "")
    if start and not can_force_start:
        raise unsupported("tool_choice", "this server's model can't be made to call a tool")
    if form.type != "text":
        schema = form.json_schema.get("schema")
        instructions.append(f"{JSON} Its schema: {json.dumps(schema)}" if schema else JSON)
        start = start or ("{" if can_force_start and not functions else "")
    if messages[0].role == "system":
        instructions.insert(0, messages.pop(0).content)
    system = [Message("system", "\n\n".join(instructions))] if instructions else []
    return (*system, *messages), start


def _with_calls(turn: ChatMessage) -> Message:
    if turn.role in ("tool", "function"):
        return Message("user", f"<tool_response>\n{turn.text}\n</tool_response>")
    calls = [
        {"name": call["function"]["name"], "arguments": json.loads(call["function"]["arguments"])}
        for call in turn.tool_calls or ()
    ]
    message = as_message(turn)
    written = [message.content, *(f"{CALL}\n{json.dumps(call)}\n{END}" for call in calls)]
    return Message(message.role, "\n".join(filter(None, written)))


def read_calls(content: str, request: ChatRequest) -> tuple[str, list[Json]]:
    """Split a reply into its text and its tool calls. A call to an unknown tool stays text."""
    names, calls = [tool["function"]["name"] for tool in request.tools], []

    def take(match: re.Match[str]) -> str:
        with suppress(ValueError, KeyError, TypeError):
            call = json.loads(match[1])
            function = {"name": call["name"], "arguments": json.dumps(call["arguments"])}
            if call["name"] in names and request.tool_choice != "none":
                call_id = f"call_{secrets.token_hex(12)}"
                calls.append({"id": call_id, "type": "function", "function": function})
                return ""
        return match[0]

    rest = _CALLS.sub(take, content)
    return rest.strip() if calls else rest, calls if request.parallel_tool_calls else calls[:1]
