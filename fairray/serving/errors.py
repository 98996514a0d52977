"""Errors in the shape that OpenAI's clients expect."""

from typing import Any

from fairray.engines.protocol import RequestError, TooLong
from fairray.engines.settings import ModelSettings
from fairray.errors import FairrayError

RETRY_AFTER = 2  # seconds

_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}


class ApiError(Exception):
    def __init__(
        self, status: int, message: str, code: str | None = None, param: str | None = None
    ) -> None:
        super().__init__(status, message, code, param)
        self.status, self.message, self.code, self.param = status, message, code, param

    @property
    def body(self) -> dict[str, Any]:
        default = "server_error" if self.status >= 500 else "invalid_request_error"
        kind = _TYPES.get(self.status, default)
        error = {"message": self.message, "type": kind, "param": self.param, "code": self.code}
        return {"error": error}

    @property
    def headers(self) -> dict[str, str]:
        if self.status == 401:
            return {"WWW-Authenticate": "Bearer"}
        return {"Retry-After": str(RETRY_AFTER)} if self.status in (429, 503) else {}


def unsupported(param: str, why: str) -> ApiError:
    return ApiError(400, f"`{param}` can't be honoured: {why}.", "unsupported_parameter", param)


def unavailable(message: str) -> ApiError:
    return ApiError(503, f"{message} Try again.", "unavailable")


def explain(error: FairrayError, model: ModelSettings) -> ApiError:
    """Turn an engine's error into one for the client, without the upstream's address."""
    if isinstance(error, TooLong):
        return ApiError(400, f"The prompt {error}.", "context_length_exceeded", "messages")
    if model.engine.has_weights:  # such as a chat template that refuses these turns
        return ApiError(400, str(error), param="messages")
    message = str(error).replace(model.base_url, "The upstream") if model.base_url else str(error)
    if isinstance(error, RequestError) and error.status in (400, 413, 422, 429):
        return ApiError(error.status, message, error.code or "upstream_refused", error.param)
    return ApiError(502, message, "upstream_failed")
