"""Sumblr's incremental clusters and their focus sets."""
