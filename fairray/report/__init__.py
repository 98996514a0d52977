"""A run's results: as a web page, a model card, and tables."""
