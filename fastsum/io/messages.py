"""Keep back what reading would log: for another process to say, or because it has been said before."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from fastsum.io.schema import log

_held: ContextVar[list[tuple[int, str]] | None] = ContextVar("fastsum_held_messages", default=None)


def _hold_or_pass(record: logging.LogRecord) -> bool:
    """Collect a message if messages are being held, and return whether it is to be logged."""
    messages = _held.get()
    if messages is not None:
        messages.append((record.levelno, record.getMessage()))
    return messages is None


log.addFilter(_hold_or_pass)


@contextmanager
def held_messages() -> Iterator[list[tuple[int, str]]]:
    """Inside the `with` block, collect each message with its level, and log none."""
    messages: list[tuple[int, str]] = []
    token = _held.set(messages)
    try:
        yield messages
    finally:
        _held.reset(token)
