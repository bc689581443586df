"""Labelling, training and evaluation of a farm's model. Runs on a PC, never in the daemon."""
