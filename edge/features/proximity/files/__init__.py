"""Readers for position, pair, matrix and layout files."""
