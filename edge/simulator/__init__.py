"""Simulated inputs for the demo, tests and training. No detector imports this package."""
