"""Feeds recorded or simulated input to a real daemon."""
