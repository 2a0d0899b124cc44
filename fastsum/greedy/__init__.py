"""Lazy greedy selection."""
