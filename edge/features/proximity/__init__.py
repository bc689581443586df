"""Proximity: contact times between animals, computed from position fixes."""
