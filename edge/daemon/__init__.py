"""The threads and child processes around the engine."""
