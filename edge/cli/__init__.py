"""The command line. Commands import their dependencies when they run, to keep startup fast."""
