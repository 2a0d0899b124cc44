"""Continuous summarization: clusters, their history, and events."""
