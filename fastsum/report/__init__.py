"""One self-contained page on which to explore the stories, topics and words of some posts."""

from fastsum.report.page import render, write

__all__ = ["render", "write"]
