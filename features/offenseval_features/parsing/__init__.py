"""spaCy: downloading its pipelines, parsing posts, and caching the parses."""
