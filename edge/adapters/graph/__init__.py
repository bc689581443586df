"""Graph store backends (embedded and Bolt) that share one set of Cypher statements."""
