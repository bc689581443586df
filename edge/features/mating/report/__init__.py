"""Terminal and HTML output of `penside mating`."""
