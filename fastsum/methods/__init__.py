"""The ways to pick posts."""
