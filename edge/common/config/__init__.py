"""The YAML configuration: its sections and its loader."""
