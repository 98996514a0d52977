"""Benchmarks, metrics, statistics and the gate."""
