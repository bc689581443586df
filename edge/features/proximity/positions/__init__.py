"""Position fixes: validation, watermarking, resampling and neighbour search."""
