"""Constrained decoding: at each step, only the tokens that keep a reply valid for its schema."""

import json
from functools import lru_cache
from typing import Any

from llguidance import LLMatcher, LLTokenizer

# With free white space, a small model may write nothing else until its tokens run out.
_LAYOUT: Any = {
    "whitespace_flexible": False,
    "item_separator": ", ",
    "key_separator": ": ",
}


def grammar_of(schema: Any) -> str:
    return LLMatcher.grammar_from_json_schema(json.dumps(schema), overrides=_LAYOUT)


def lark_grammar_of(schema: Any) -> str:
    """The same grammar in Lark's syntax. vLLM takes that, and not llguidance's own format."""
    [grammar] = json.loads(grammar_of(schema))["grammars"]
    return f"start: %json {json.dumps(grammar['json_schema'])}"


def schema_fault(schema: Any) -> str:
    """Why a schema can't be enforced. It is empty if it can."""
    return _fault(json.dumps(schema))


@lru_cache(256)
def _fault(schema: str) -> str:
    try:
        return LLMatcher.validate_grammar(grammar_of(json.loads(schema))).partition("\n")[0]
    except ValueError as error:
        return str(error)


def start_matcher(tokenizer: LLTokenizer, schema: Any) -> LLMatcher:
    return LLMatcher(tokenizer, grammar_of(schema), log_level=0)
