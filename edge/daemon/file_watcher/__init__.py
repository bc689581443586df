"""Import files from the watched directory."""
