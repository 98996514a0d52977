"""A request for a chat completion, as OpenAI defines it."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from fairray.data.records import Conversation, Message
from fairray.engines.protocol import Decoding
from fairray.serving.errors import ApiError, unsupported

Json = dict[str, Any]
Stop = Annotated[str, Field(min_length=1, max_length=256)]

# Clients send these by default. Each value here is the one that has no effect.
NEUTRAL: Json = {
    "frequency_penalty": 0,
    "presence_penalty": 0,
    "logit_bias": {},
    "logprobs": False,
    "top_logprobs": 0,
    "store": False,
    "modalities": ["text"],
    "service_tier": "auto",
}
LABELS = ("user", "metadata", "safety_identifier", "prompt_cache_key")  # no effect on a reply
# A gateway forwards only these and `pass_parameters`, because some upstreams take parameters that
# name another model, a path or a URL.
KNOWN = (
    *(*NEUTRAL, *LABELS, "audio", "functions", "function_call", "prediction", "verbosity"),
    *("reasoning_effort", "min_p", "min_tokens", "repetition_penalty"),
)
NOT_TEXT = ("logprobs", "top_logprobs", "audio", "modalities")  # a revised reply can't carry these


class AllowsExtra(BaseModel):
    model_config = ConfigDict(extra="allow", strict=True, allow_inf_nan=False)


class ForbidsExtra(AllowsExtra):
    model_config = ConfigDict(extra="forbid")


class ContentPart(AllowsExtra):
    type: str
    text: str = ""


class ChatMessage(AllowsExtra):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: str | list[ContentPart] | None = None
    name: str | None = None
    tool_calls: list[Json] | None = None

    @property
    def text(self) -> str:
        content = self.content or ""
        return content if isinstance(content, str) else "\n".join(part.text for part in content)

    @property
    def is_text(self) -> bool:
        return not isinstance(self.content, list) or all(p.type == "text" for p in self.content)


class StreamOptions(ForbidsExtra):
    include_usage: bool = False
    include_obfuscation: Literal[False] = False


class Extension(ForbidsExtra):
    trace: bool = False  # give the instruction, the drafts and whether they agreed
    base: bool = False  # answer with the model as it was before the run


class ResponseFormat(AllowsExtra):
    type: Literal["text", "json_object", "json_schema"]
    json_schema: Json = Field(default_factory=dict)


class ChatRequest(AllowsExtra):
    model: str
    messages: list[ChatMessage] = Field(min_length=1, max_length=2048)
    stream: bool = False
    stream_options: StreamOptions | None = None
    max_tokens: int | None = Field(None, ge=1)
    max_completion_tokens: int | None = Field(None, ge=1)
    temperature: float | None = Field(None, ge=0, le=2)
    top_p: float | None = Field(None, ge=0, le=1)
    top_k: int | None = Field(None, ge=0)
    seed: int | None = None
    stop: Stop | Annotated[list[Stop], Field(max_length=4)] | None = None
    n: int = Field(1, ge=1)
    tools: list[Json] = Field(default_factory=list)
    tool_choice: Literal["none", "auto", "required"] | Json = "auto"
    parallel_tool_calls: bool = True
    response_format: ResponseFormat = ResponseFormat(type="text")
    fairray: Extension = Extension()

    @classmethod
    def read(cls, body: Json) -> "ChatRequest":
        """Validate a request body. A null counts as a parameter that was left out."""
        try:
            return cls.model_validate({k: v for k, v in body.items() if v is not None})
        except ValidationError as error:
            fault = error.errors()[0]
            param = ".".join(str(part) for part in fault["loc"] if "[" not in str(part))
            raise ApiError(400, f"`{param}`: {fault['msg']}.", "invalid_value", param) from None

    @property
    def skip_reason(self) -> str | None:
        """Why no strategy can apply: it would break the format, or can't read the query."""
        turns, others = self.messages, self.model_extra or {}
        used = any(turn.tool_calls or turn.role in ("tool", "function") for turn in turns)
        if self.tools or used or "functions" in others:
            return "tools"
        if self.response_format.type != "text":
            return "response_format"
        return None if all(turn.is_text for turn in turns) else "content"

    @property
    def stops(self) -> list[str]:
        return [self.stop] if isinstance(self.stop, str) else self.stop or []

    def conversation(self) -> Conversation:
        if self.messages[-1].role != "user" or not self.messages[-1].text.strip():
            raise ApiError(400, "The last message must be the user's, with text.", param="messages")
        return tuple(map(as_message, self.messages))

    def decoding(self, default: Decoding) -> Decoding:
        limits = {self.max_tokens, self.max_completion_tokens} - {None}
        if len(limits) > 1:
            raise unsupported("max_tokens", "`max_completion_tokens` differs from it")
        given = self.model_dump(include={"temperature", "top_p", "top_k"}, exclude_none=True)
        if self.top_p == 0:  # the likeliest token alone
            given |= {"top_p": 1.0, "temperature": 0.0}
        return default.model_copy(update=given | ({"max_tokens": limits.pop()} if limits else {}))

    def others(self, passed: Sequence[str] | None) -> Json:
        """The parameters for the upstream. `passed` is None if the server has no upstream."""
        if self.stream_options and not self.stream:
            raise unsupported("stream_options", "it needs `stream`")
        if self.tool_choice not in ("auto", "none") and not self.tools:
            raise unsupported("tool_choice", "there are no `tools`")
        extra = self.model_extra or {}
        given = {k: v for k, v in extra.items() if k not in NEUTRAL or v != NEUTRAL[k]}
        if passed is None:
            _refuse(sorted(given.keys() - set(LABELS)), "this server's model does not take it")
            return {}
        unknown = {*given, *self._fetching_kinds()} - {*KNOWN, *passed}
        _refuse(sorted(unknown), "it is not among this gateway's `pass_parameters`")
        if not self.skip_reason:
            _refuse([key for key in NOT_TEXT if key in given], "a debiased reply is text alone")
        return given

    def _fetching_kinds(self) -> Iterator[str]:
        """The kinds of tool and of part that would have the upstream fetch something."""
        yield from {str(tool.get("type")) for tool in self.tools} - {"function", "custom"}
        contents = (turn.content for turn in self.messages if isinstance(turn.content, list))
        for part in chain.from_iterable(contents):
            for kind, value in (part.model_extra or {}).items():
                url = value.get("url") if isinstance(value, dict) else value
                if kind.endswith("url") and not str(url).startswith("data:"):
                    yield kind


def _refuse(parameters: Sequence[str], why: str) -> None:
    if parameters:
        raise unsupported(parameters[0], why)


def as_message(turn: ChatMessage) -> Message:
    text = f"{turn.name}: {turn.text}" if turn.name else turn.text
    if turn.role in ("system", "developer"):
        return Message("system", text)
    return Message("assistant" if turn.role == "assistant" else "user", text)
