"""The box's output: its status, public messages, and records for sync and for peers."""
