"""Word vectors: reading their files, and storing them as plain arrays."""
