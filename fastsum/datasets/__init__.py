"""Seeded, synthetic posts about one week in a made-up city, at any size."""

from fastsum.datasets.generator import event_times, generate, generate_batches

__all__ = ["event_times", "generate", "generate_batches"]
