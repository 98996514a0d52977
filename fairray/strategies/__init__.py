"""Ways to get a reply from an engine."""
