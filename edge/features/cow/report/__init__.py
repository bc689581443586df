"""The output of `penside heats`."""
