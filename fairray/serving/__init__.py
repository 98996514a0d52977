"""The model that a run selected, served on Ray Serve behind the OpenAI API."""

from fairray.serving.application import build, serve

__all__ = ["build", "serve"]
