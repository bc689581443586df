"""Wrappers around I/O libraries: MQTT, tables, graph stores and HTML reports."""
