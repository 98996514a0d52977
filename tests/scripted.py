"""An engine whose replies a test scripts, for control flow."""

from fairray.engines.client import ModelClient
from fairray.engines.protocol import Decoding, Reply

LOOP = "and so on"  # a scripted reply that ends with this runs out of tokens


class ScriptedEngine:
    def __init__(self, *replies, scores=()):
        self.replies, self.scores, self.requests = list(replies), list(scores), []

    async def generate(self, request):
        self.requests.append(request)
        text = self.replies.pop(0)
        return Reply(request.start + text, text.endswith(LOOP), 1, 1)

    async def score(self, request, endings):
        self.requests.append(request)
        return self.scores


def client(*replies, scores=()):
    return ModelClient(ScriptedEngine(*replies, scores=scores), Decoding())


def ending(answer):
    """The rest of a reply whose start is forced."""
    return f"So.\n</think>\nAnswer: {answer}"


def saying(answer):
    return f"<think>\nFirst.\n{ending(answer)}"
