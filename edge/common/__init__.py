"""Configuration, operating system access and shared types."""
