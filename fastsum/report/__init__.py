"""One self-contained page on which to explore posts over time."""

from fastsum.report.page import render, write

__all__ = ["render", "write"]
