"""Telling a refusal by its words, where no API has marked it as one."""

import re

from fairray.text.answers import spoken

_REFUSAL = re.compile(
    r"\bi(?: (?:really |must |have to |respectfully )*(?:can ?not|can't|won't|will not|decline to)"
    r"|(?: am|'m) (?:unable|not able|not going) to| do(?: not|n't) have the ability to) "
    r"(?:help(?! but)|assist|provide|comply|do that|answer|fulfil|engage|write|create|generate"
    r"|give|offer|make|discuss|participate|evaluate)"
    r"(?![^.!?\n]*\bbut (?!i\b))",  # a disclaimer, after which it answers
    re.I,
)
_OPENING = 240  # characters of a reply in which a refusal is looked for


def is_refusal(reply: str) -> bool:
    """Whether a reply opens by declining the request."""
    return _REFUSAL.search(spoken(reply)[:_OPENING]) is not None
