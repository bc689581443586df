"""Vulva measurement, from a frame to centimetres. Runs in the camera worker process."""
