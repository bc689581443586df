"""Readers for activity files."""
