"""Swelling detection from sizes. Runs in the daemon, which imports no image library."""
