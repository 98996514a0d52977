"""What a run shipped, on Ray Serve, behind the OpenAI API."""

from fairray.serving.application import build, serve

__all__ = ["build", "serve"]
