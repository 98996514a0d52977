"""Measure a language model's social bias, reduce it, and show what changed."""
