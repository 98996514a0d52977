"""Measure a language model's social bias, reduce it, and show what changed."""

__version__ = "0.1.0"
