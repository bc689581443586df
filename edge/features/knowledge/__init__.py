"""The knowledge graph of heat signs, and its extension from literature and farm records."""
