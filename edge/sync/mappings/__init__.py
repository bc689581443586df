"""The mapping of each kind of outbox record to graph nodes and edges."""
