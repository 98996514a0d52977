"""Self-Debias: its pairs, its consistency filter and its objective."""
