"""Bytes in, records out: one file a format, and one a kind of table."""
