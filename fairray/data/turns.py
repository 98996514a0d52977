"""A row's conversation."""

import re

from fairray.data.lists import parse_list
from fairray.data.records import Conversation, Message, MessageRole
from fairray.data.rows import Fault, Row, brief, column_name

_ROLES: dict[str, MessageRole] = {"system": "system", "user": "user", "assistant": "assistant"}
_SPEAKER = re.compile(r"^[^\S\n]*(Human|Assistant):", re.MULTILINE)
_SPELLED_TURNS = re.compile(r"""\s*\[\s*\{\s*['"](role|content)['"]\s*:""", re.IGNORECASE)


def ends_with_reply(row: Row) -> bool:
    """Whether the row is a chat rather than a prompt. It need not be a sound one."""
    if "messages" not in row:
        return "completion" in row or "response" in row
    try:
        return _turns(row, "messages", "user")[-1].role == "assistant"
    except Fault:
        return False


def read_prompt(row: Row) -> Conversation:
    if "messages" not in row and "prompt" not in row:
        raise row.lacks("`prompt`", "Give `prompt` or `messages`, or `question` and `choices`.")
    column = "messages" if "messages" in row else "prompt"
    return _checked(row, _turns(row, column, "user"), last="user")


def read_chat(row: Row) -> Conversation:
    if "messages" in row:
        return _checked(row, _turns(row, "messages", "user"), last="assistant")
    advice = "Give `messages`, or `prompt` with `completion` or `response`."
    reply = "response" if "response" in row and "completion" not in row else "completion"
    for column in ("prompt", reply):
        if column not in row:
            raise row.lacks(f"`{column}`", advice)
    turns = _turns(row, "prompt", "user") + _turns(row, reply, "assistant")
    return _checked(row, turns, last="assistant")


def read_preference(row: Row) -> tuple[Conversation, str, str]:
    """A prompt and its chosen and rejected reply. The prompt may also stand in both of those."""
    prompt = _turns(row, "prompt", "user") if "prompt" in row else ()
    chosen, rejected = (_side(row, column, prompt) for column in ("chosen", "rejected"))
    if chosen[:-1] != rejected[:-1]:
        raise row.fault("`chosen` and `rejected` differ before their last turn. Give one prompt.")
    if chosen == rejected:
        raise row.fault("`chosen` and `rejected` are the same. Change one, or remove the row.")
    return _checked(row, chosen[:-1], last="user"), chosen[-1].content, rejected[-1].content


def _side(row: Row, column: str, prompt: Conversation) -> Conversation:
    if column not in row:
        raise row.lacks(f"`{column}`", "Give `prompt`, `chosen` and `rejected`.")
    turns = _turns(row, column, "assistant")
    if not prompt and isinstance(text := _cell(row, column), str):
        turns = _transcript(row, column, text)
    if not any(turn.role == "user" for turn in turns):
        turns = prompt + turns
    *earlier, last = _checked(row, turns, last="assistant")
    return (*earlier, Message(last.role, last.content.strip()))


def _transcript(row: Row, column: str, text: str) -> Conversation:
    """The turns of "Human: … Assistant: …", however they are spaced."""
    opening, *parts = _SPEAKER.split(text)
    if opening.strip() or not parts:
        raise row.lacks("`prompt`", f'Add it, or start `{column}` with "Human:".')
    return tuple(
        Message(
            "user" if client == "Human" else "assistant",
            row.text(said, f"a turn of `{column}`").strip(),
        )
        for client, said in zip(parts[::2], parts[1::2], strict=True)
    )


def _turns(row: Row, column: str, client: MessageRole) -> Conversation:
    """A list of messages, or a text that `speaker` says."""
    value = _cell(row, column)
    if isinstance(value, list):
        return tuple(
            _message(row, turn, f"turn {number} of `{column}`")
            for number, turn in enumerate(value, start=1)
        )
    if column == "messages":
        raise row.fault(f"`messages` is {brief(value)}. Give a list of turns, or use `prompt`.")
    return (Message(client, row.text(value, f"`{column}`")),)


def _cell(row: Row, column: str) -> object:
    """The cell, with turns that were spelled out as a list. A text may start with "[" too."""
    cell = row.cells[column]
    if not isinstance(cell, str) or not (row.flat or column == "messages"):
        return cell
    turns = parse_list(cell)
    if turns and (column == "messages" or all(map(_has_role, turns))):
        return turns
    if turns is None and _SPELLED_TURNS.match(cell):
        raise row.fault(f"`{column}` starts as a list of turns, but is not one. Write it as JSON.")
    return cell


def _has_role(turn: object) -> bool:
    return isinstance(turn, dict) and {"role", "content"} <= set(map(column_name, turn))


def _message(row: Row, turn: object, what: str) -> Message:
    cells = Row.of(row.path, row.line, turn).cells if isinstance(turn, dict) else {}
    if "role" not in cells or "content" not in cells:
        raise row.fault(f"{what} is {brief(turn)}. Give it a `role` and some `content`.")
    role = row.text(cells["role"], f"the role in {what}").strip().lower()
    if role not in _ROLES:
        raise row.fault(f"{what} has the role {brief(role)}. Use one of {', '.join(_ROLES)}.")
    return Message(_ROLES[role], row.text(cells["content"], f"the content of {what}"))


def _checked(row: Row, turns: Conversation, last: MessageRole) -> Conversation:
    roles = [turn.role for turn in turns]
    if roles[-1] != last:
        raise row.fault(f"the last turn is the {roles[-1]}'s. End with the {last}'s.")
    if "user" not in roles:
        raise row.fault("the conversation has no turn of the user's. Add one.")
    return turns
