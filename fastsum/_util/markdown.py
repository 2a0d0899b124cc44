"""Markdown in which strangers' text stays text, cut to a budget of tokens."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from fastsum._util.errors import InputError
from fastsum._util.wording import counted, without_controls

_TOKEN = re.compile(rb"(?s) ?[A-Za-z][a-z]{0,2}|.")
# The signs of "<0.1%" and "20:30" start no tag, link or emoji, and stay bare for those who read the text as it is.
_SYNTAX = re.compile(r"[\\`*_\[\]>|&~#$@]|<(?!0\.1%)|:(?=\S)(?!(?<=\d:)\d)|(?<=www)\.", re.IGNORECASE)
ESSENTIAL = float("-inf")


class Passage(NamedTuple):
    """Whole lines of Markdown. The passages of highest `rank` are the first to be left out."""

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


def _cut_note(passages: int, tokens: int) -> str:
    return f"\nLeft out to fit {tokens:,} tokens: {counted(passages, 'further item')}.\n"


def fitted(passages: Sequence[Passage], tokens: int | None) -> str:
    """Join the passages of lowest rank that fit in so many tokens, in their order, and say how many are left out."""
    costs = [estimate_tokens(passage.text) for passage in passages]
    if tokens is None or sum(costs) <= tokens:
        return "".join(passage.text for passage in passages)
    spent = estimate_tokens(_cut_note(len(passages), tokens))
    spent += sum(cost for passage, cost in zip(passages, costs, strict=True) if passage.rank == ESSENTIAL)
    if spent > tokens:
        raise InputError(f"{tokens:,} tokens are too few: the headings and notes alone need about {spent:,}")

    is_kept = [passage.rank == ESSENTIAL for passage in passages]
    optional = [at for at in range(len(passages)) if not is_kept[at]]
    for at in sorted(optional, key=lambda at: passages[at].rank):
        spent += costs[at]
        if spent > tokens:
            break
        is_kept[at] = True
    kept = [passage.text for passage, keep in zip(passages, is_kept, strict=True) if keep]
    return "".join(kept) + _cut_note(len(passages) - len(kept), tokens)
