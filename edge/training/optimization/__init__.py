"""CPU-optimized copies of a model's networks, validated against the originals."""
