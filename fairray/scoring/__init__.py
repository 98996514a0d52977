"""Log-probabilities of continuations that share prefixes."""
