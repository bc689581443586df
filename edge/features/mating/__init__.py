"""Mating advice: lactation yields, inbreeding, the yield model and its extracted rules."""
