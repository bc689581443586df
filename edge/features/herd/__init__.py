"""Herd records: animal identities, breeding events and the worklist derived from them."""
