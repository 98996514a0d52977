"""Records, readers, splits, downloads and the starter set."""
