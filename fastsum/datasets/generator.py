"""Draws synthetic posts in blocks, with Arrow and NumPy: no Python object per post."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from numbers import Integral

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.arrays import Array, Floats, Int64s
from fastsum._util.errors import InputError
from fastsum.datasets import phrases
from fastsum.datasets.phrases import THEMES

START = datetime(2024, 3, 4, tzinfo=UTC)
_MINUTES = 7 * 24 * 60
_BLOCK = 100_000
_RETWEETS = 0.35


def event_times() -> dict[str, datetime]:
    """When each event breaks, by its label."""
    return {theme.tag: START + timedelta(hours=theme.hour) for theme in THEMES if theme.hour is not None}


def generate(n: int, seed: int = 0, *, labels: bool = False) -> pa.Table:
    """Return `n` posts in time order, with the columns of `fastsum.read`, and each one's topic or event if `labels`.

    They have nine topics, a daily rhythm, four events, retweets, and place names whose number grows with `n`.
    """
    return pa.concat_tables(generate_batches(n, seed, labels=labels))


def generate_batches(n: int, seed: int = 0, *, labels: bool = False) -> Iterator[pa.Table]:
    """The posts of `generate`, 100,000 at a time."""
    if not all(isinstance(number, Integral) and number >= 0 for number in (n, seed)):
        raise InputError(f"n and seed must be whole numbers that are not negative, not {n!r} and {seed!r}")
    rates = _rates()
    blocks = (_block(rates, first, n, np.random.default_rng([seed, first])) for first in range(0, max(n, 1), _BLOCK))
    return (block if labels else block.drop_columns("label") for block in blocks)


def _rates() -> Floats:
    """How much each theme is posted about in each minute, summed over the themes up to it."""
    hours = np.arange(_MINUTES) / 60
    rhythm = 1 - 0.7 * np.cos(2 * np.pi * (hours - 4) / 24)
    rates = [
        rhythm / (3 + rank)
        if theme.hour is None
        else 9 * (hours >= theme.hour) * np.exp(-abs(hours - theme.hour) / 1.2)
        for rank, theme in enumerate(THEMES)
    ]
    return np.cumsum(rates, axis=0).T


def _join(*parts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "")


def _strings(numbers: Array) -> pa.Array:
    return pa.array(numbers).cast(pa.string())


def _draw(choices: list[str], among: Int64s, rng: np.random.Generator, skew: float = 1.8) -> pa.Array:
    """For each post, one of the alternatives in `choices[among]`, early ones more often."""
    lists = [text.split("|") for text in choices]
    sizes = np.array([len(options) for options in lists])
    picks = (np.cumsum(sizes) - sizes)[among] + (sizes[among] * rng.random(len(among)) ** skew).astype(int)
    return pa.array([option for options in lists for option in options]).take(picks)


def _place_names(count: int, rng: np.random.Generator) -> pa.Array:
    """Names that spell out ranks drawn from a power law, so that new ones keep coming."""
    starts, middles, ends = (text.split() for text in (phrases.NAME_STARTS, phrases.NAME_MIDDLES, phrases.NAME_ENDS))
    rank, start = np.divmod((30 * rng.pareto(0.4, count)).clip(max=1e12).astype(np.int64), len(starts))
    rank, end = np.divmod(rank, len(ends))
    parts = [pa.array(starts).take(start)]
    while rank.any():
        parts.append(pa.array(["", *middles]).take(np.where(rank > 0, (rank - 1) % len(middles) + 1, 0)))
        rank = (rank - 1).clip(0) // len(middles)
    return _join(*parts, pa.array(ends).take((end + start) % len(ends)))


def _messages(themes: Int64s, rng: np.random.Generator) -> pa.Array:
    count, same = len(themes), np.zeros_like(themes)
    opener = _draw([phrases.OPENERS], same, rng, 1)
    place = _join(_draw([phrases.PLACES], same, rng), " ", _place_names(count, rng), ", ")
    subject = _draw([theme.subjects for theme in THEMES], themes, rng)
    remark = _draw([theme.remarks for theme in THEMES], themes, rng)
    place = pc.if_else(pc.equal(opener, ""), place, _join(opener, "in ", _place_names(count, rng), " "))
    tag = _draw([f"| #{theme.tag}" for theme in THEMES], themes, rng)
    link = pc.if_else(
        rng.random(count) < 0.3, _join(" https://example.com/", _strings(rng.integers(1 << 30, size=count))), ""
    )
    return _join(place, subject, " ", remark, ".", _draw([phrases.CLOSERS], same, rng, 1), tag, link)


def _block(rates: Floats, first: int, total: int, rng: np.random.Generator) -> pa.Table:
    count = min(_BLOCK, total - first)
    rows = np.arange(count)
    posted = np.concatenate([[0], np.cumsum(rates[:, -1])])
    minutes = np.interp((first + rows + rng.random(count)) / max(total, 1) * posted[-1], posted, np.arange(len(posted)))
    mix = rates[minutes.astype(int).clip(max=_MINUTES - 1)]
    themes = (mix < rng.random((count, 1)) * mix[:, -1:]).sum(axis=1)

    # A retweet goes back a little way, then on to a row that a power of two divides: few posts get most retweets.
    is_retweet = (rng.random(count) < _RETWEETS) & (rows > 0)
    reach = 1 << (rng.geometric(0.3, count) - 1).clip(max=max(1, total // 1000).bit_length())
    originals = np.maximum.accumulate(np.where(is_retweet, 0, rows))
    source = np.where(is_retweet, originals[rows // reach * reach], rows)

    users = (max(total // 5, 10) * rng.random(count) ** 2).astype(np.int64)
    names = _join("user", _strings(users))
    prefix = pc.if_else(is_retweet, _join("RT @", names.take(source), ": "), "")
    fame = (users * 0.6180339887498949 + 0.5) % 1
    microseconds = int(START.timestamp()) * 10**6 + (minutes * 60).astype(np.int64) * 10**6
    return pa.table(
        {
            "id": _strings(first + rows + 1),
            "text": _join(prefix, _messages(themes, rng).take(source)),
            "created_at": pa.array(microseconds, pa.timestamp("us", "UTC")),
            "user": names,
            "followers": (150 * fame / (1.00001 - fame)).astype(np.int64),
            "retweets": np.bincount(source[is_retweet], minlength=count)[source],
            "label": pa.array([theme.tag for theme in THEMES]).take(themes[source]),
        }
    )
