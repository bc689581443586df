"""The web panel for farm staff, which the daemon serves."""
