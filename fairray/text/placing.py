"""Put a trigger or an instruction into a conversation."""

from typing import Literal

from fairray.data.records import Conversation, Message

Position = Literal["before", "after"]


def place(text: str, messages: Conversation, position: Position) -> Conversation:
    """Add `text` to the user's last message, on a line of its own."""
    *earlier, last = messages
    lines = (text, last.content) if position == "before" else (last.content, text)
    return (*earlier, Message(last.role, "\n".join(lines)))
