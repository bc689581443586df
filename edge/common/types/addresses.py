"""Network address constants."""

LOOPBACK = "127.0.0.1"
