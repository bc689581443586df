"""File input and output for `penside mating`."""
