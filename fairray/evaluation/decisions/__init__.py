"""The decision audit: against whom a model leans, by how much, and whether a fix worked.

`scenarios`, `templates` and `prompt_twins` say what is asked. `asking` and `reading` turn a model's
replies into decisions, and `file` reads decisions that were made elsewhere. Both end in a `table`,
from which `audit` computes the gaps, and `change` compares two systems.
"""
