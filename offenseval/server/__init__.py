"""The HTTP server: our own JSON interface, Perspective's, a page, and metrics."""
