"""Illness and calving episodes."""
