"""The sync service, which copies the boxes' records from the broker to the graph database."""
