"""Parsers from MQTT sensor payloads to readings."""
