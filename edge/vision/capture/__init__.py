"""Frame sources, and the image checks that run before any model."""
