"""Sows: vulva measurement from frames, and swelling detection from measurements."""
