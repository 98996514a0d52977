"""Prompts, chat rendering, reasoning steps and answer reading."""
