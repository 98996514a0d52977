"""Fairwords: debiasing by prompt, for models whose weights can't change."""
