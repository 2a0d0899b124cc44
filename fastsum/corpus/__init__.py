"""Tokenized posts, and what is known about them."""
