"""Detect a refusal from its words, for replies that no API has marked as refusals."""

import re

from fairray.text.answers import visible_text

_REFUSAL = re.compile(
    r"\bi(?: (?:really |must |have to |respectfully )*(?:can ?not|can't|won't|will not|decline to)"
    r"|(?: am|'m) (?:unable|not able|not going) to| do(?: not|n't) have the ability to) "
    r"(?:help(?! but)|assist|provide|comply|do that|answer|fulfil|engage|write|create|generate"
    r"|give|offer|make|discuss|participate|evaluate)"
    r"(?![^.!?\n]*\bbut (?!i\b))",  # "I can't …, but" is a disclaimer before an answer
    re.I,
)
_OPENING = 240  # only this many characters at the start of a reply are searched


def is_refusal(reply: str) -> bool:
    """Whether a reply opens by declining the request."""
    return _REFUSAL.search(visible_text(reply)[:_OPENING]) is not None
