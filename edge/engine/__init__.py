"""The engine: runs readings and commands through the processors, one transaction at a time."""
