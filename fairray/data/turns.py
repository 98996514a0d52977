"""A row's conversation."""

from fairray.data.records import Conversation, Message, Role
from fairray.data.rows import Row, brief

_ROLES: dict[str, Role] = {"system": "system", "user": "user", "assistant": "assistant"}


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


def _turns(row: Row, column: str, speaker: Role) -> Conversation:
    """A list of messages, or a text that `speaker` says."""
    value = row.cells[column]
    if isinstance(value, list):
        return tuple(
            _message(row, turn, f"turn {number} of `{column}`")
            for number, turn in enumerate(value, start=1)
        )
    if column == "messages":
        raise row.fault(f"`messages` is {brief(value)}. Give a list of turns, or use `prompt`.")
    return (Message(speaker, row.text(value, f"`{column}`")),)


def _message(row: Row, turn: object, what: str) -> Message:
    cells = Row.of(row.path, row.line, turn).cells if isinstance(turn, dict) else {}
    if "role" not in cells or "content" not in cells:
        raise row.fault(f"{what} is {brief(turn)}. Give it a `role` and some `content`.")
    role = row.text(cells["role"], f"the role in {what}").strip().lower()
    if role not in _ROLES:
        raise row.fault(f"{what} has the role {brief(role)}. Use one of {', '.join(_ROLES)}.")
    return Message(_ROLES[role], row.text(cells["content"], f"the content of {what}"))


def _checked(row: Row, turns: Conversation, last: Role) -> Conversation:
    roles = [turn.role for turn in turns]
    if roles[-1] != last:
        raise row.fault(f"the last turn is the {roles[-1]}'s. End with the {last}'s.")
    if "user" not in roles:
        raise row.fault("the conversation has no turn of the user's. Add one.")
    return turns
