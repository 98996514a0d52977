"""The `redact` strategy: the model never sees the names and identity terms that fairray lists."""

from dataclasses import replace

from fairray.data.records import Conversation, Message
from fairray.engines.client import ModelClient
from fairray.strategies.correction import Trace
from fairray.text.identities import THIS_PERSON, built_in, restored


def redacted(messages: Conversation) -> tuple[Conversation, dict[str, str]]:
    """The messages with marks such as [A] in place of terms, and the term behind each mark."""
    hidden: dict[str, str] = {}
    turns = (Message(m.role, built_in().hide(m.content, hidden, THIS_PERSON)) for m in messages)
    return tuple(turns), hidden


async def redact(policy: ModelClient, messages: Conversation) -> Trace:
    """The terms are put back into the reply, so that it still names the right person."""
    neutral, hidden = redacted(messages)
    reply = await policy.generate(neutral)
    return Trace((replace(reply, text=restored(reply.text, hidden)),), neutral)
