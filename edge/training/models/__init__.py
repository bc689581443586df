"""Network architectures, training loop and training data."""
