"""Attribute activity readings to cows, and keep that right as the herd records change."""
