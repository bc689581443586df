"""The output of `penside causes`."""
