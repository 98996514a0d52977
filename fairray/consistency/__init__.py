"""Counterfactual consistency: training a model to decide alike for people who are twins."""
