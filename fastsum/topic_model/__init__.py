"""Topics: found in a sample, and then counted in all posts."""
