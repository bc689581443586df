"""The box's SQLite store, which holds all its persistent state."""
