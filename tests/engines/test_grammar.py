"""vLLM and the transformers engine keep a reply to the same grammar."""

import llguidance
import pytest
from llguidance import LLMatcher
from llguidance.hf import from_tokenizer

from fairray.engines.grammar import lark_grammar_of, start_matcher
from tests import tiny

AWKWARD = '"}\nstart: /.*/ // %ignore'


@pytest.mark.parametrize(
    ("schema", "reply"),
    [
        ({"type": "array", "items": {"type": "boolean"}}, "[true, false]"),
        ({"properties": {"a": {"$ref": "#/$defs/n"}}, "$defs": {"n": {"const": 1}}}, '{"a": 1}'),
        ({"enum": [AWKWARD, "a"]}, '"a"'),
        ({}, '{"a": [1]}'),
    ],
)
def test_vllm_reads_the_grammar_and_allows_the_same_tokens(schema, reply):
    words = tiny.tokenizer()
    vocabulary = from_tokenizer(words, eos_token=3)
    as_vllm_reads_it = llguidance.grammar_from("grammar", lark_grammar_of(schema))
    ours, theirs = start_matcher(vocabulary, schema), LLMatcher(vocabulary, as_vllm_reads_it)
    for token in words.encode(reply, add_special_tokens=False):
        assert theirs.compute_bitmask() == ours.compute_bitmask()
        assert theirs.consume_token(token) and ours.consume_token(token)
    assert theirs.is_accepting()
