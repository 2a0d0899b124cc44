"""Bytes, and whatever a caller holds in memory, to records."""
