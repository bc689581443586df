"""Unsupervised anomaly detection on the features of heats."""
