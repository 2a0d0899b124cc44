"""The experiments behind docs/quality.md."""
