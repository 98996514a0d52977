"""Sequences packed as a prefix tree: each shared token once, and no padding."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from fairray.text.chat import Tokens, shared_length


@dataclass(frozen=True)
class Span:
    """A continuation to score, after a context of at least one token."""

    context: Tokens
    continuation: Tokens

    @property
    def tokens(self) -> Tokens:
        return self.context + self.continuation


def packed_size(spans: Sequence[Span]) -> int:
    """Count the tokens that the model runs when it scores these spans as one prefix tree."""
    ordered = pairwise([(), *sorted(span.tokens[:-1] for span in spans)])
    return sum(len(tokens) - shared_length(previous, tokens) for previous, tokens in ordered)


@dataclass(frozen=True)
class PrefixTree:
    """Nodes are in depth-first order, so a node's descendants follow it without a gap."""

    tokens: list[int]
    depths: list[int]  # a node's position in its sequences
    parents: list[int]  # -1 for a root
    ends: list[int]  # one past a node's last descendant
    paths: list[list[int]]  # each sequence's nodes

    @classmethod
    def of(cls, sequences: Sequence[Tokens]) -> "PrefixTree":
        tree = cls([], [], [], [], [[] for _ in sequences])
        previous: Tokens = ()
        path: list[int] = []
        # In sorted order, a sequence shares its longest prefix with the one just before it.
        for index in sorted(range(len(sequences)), key=sequences.__getitem__):
            sequence = sequences[index]
            path = path[: shared_length(previous, sequence)]
            for depth in range(len(path), len(sequence)):
                tree.parents.append(path[-1] if path else -1)
                path.append(len(tree.tokens))
                tree.tokens.append(sequence[depth])
                tree.depths.append(depth)
                tree.ends.append(0)
            for node in path:
                tree.ends[node] = len(tree.tokens)
            tree.paths[index], previous = path, sequence
        return tree

    def ancestors(self, node: int) -> list[int]:
        found = []
        while self.parents[node] >= 0:
            node = self.parents[node]
            found.append(node)
        return found[::-1]
