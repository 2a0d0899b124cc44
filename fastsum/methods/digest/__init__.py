"""Posts for people to read."""
