"""Markdown in which strangers' text stays text, cut to a budget of tokens."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from fastsum._util.errors import InputError
from fastsum._util.wording import counted, without_controls

_TOKEN = re.compile(rb"(?s) ?[A-Za-z][a-z]{0,2}|.")
_SYNTAX = re.compile(r"[\\`*_\[\]<>|&~#$@]|:(?=\S)|(?<=www)\.", re.IGNORECASE)
ESSENTIAL = float("-inf")


class Block(NamedTuple):
    """Whole lines of Markdown. The blocks of highest `rank` are the first to be left out."""

    text: str
    rank: float = ESSENTIAL


def estimate_tokens(text: str) -> int:
    """Return a high estimate of a text's tokens.

    A token is an ASCII letter with the space before it and up to two small letters after it, or any other UTF-8 byte.
    """
    return len(_TOKEN.findall(text.encode()))


def _one_line(text: str) -> str:
    return without_controls(" ".join(text.split()))


def escaped(text: str) -> str:
    """Return a text on one line, with a backslash before each sign that could be syntax inside a line."""
    return _SYNTAX.sub(r"\\\g<0>", _one_line(text))


def code_span(text: str) -> str:
    """Return a text on one line as a code span, in which nothing is syntax and nothing becomes a link."""
    line = _one_line(text)
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    return f"{fence} {line} {fence}" if "`" in line or not line else f"`{line}`"


def _cut_note(blocks: int, tokens: int) -> str:
    return f"\nLeft out to fit {tokens:,} tokens: {counted(blocks, 'further item')}.\n"


def fitted(blocks: Sequence[Block], tokens: int | None) -> str:
    """Join the blocks of lowest rank that fit in so many tokens, in their order, and say how many are left out."""
    costs = [estimate_tokens(block.text) for block in blocks]
    if tokens is None or sum(costs) <= tokens:
        return "".join(block.text for block in blocks)
    spent = estimate_tokens(_cut_note(len(blocks), tokens))
    spent += sum(cost for block, cost in zip(blocks, costs, strict=True) if block.rank == ESSENTIAL)
    if spent > tokens:
        raise InputError(f"{tokens:,} tokens are too few: the headings and notes alone need about {spent:,}")

    is_kept = [block.rank == ESSENTIAL for block in blocks]
    optional = [at for at in range(len(blocks)) if not is_kept[at]]
    for at in sorted(optional, key=lambda at: blocks[at].rank):
        spent += costs[at]
        if spent > tokens:
            break
        is_kept[at] = True
    kept = [block.text for block, keep in zip(blocks, is_kept, strict=True) if keep]
    return "".join(kept) + _cut_note(len(blocks) - len(kept), tokens)
