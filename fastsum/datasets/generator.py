"""Draws synthetic posts in blocks, with Arrow and NumPy: no Python object per post."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from numbers import Integral

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.arrays import Array, Bools, Floats, Int64s
from fastsum._util.errors import InputError
from fastsum.datasets import phrases
from fastsum.datasets.phrases import THEMES

START = datetime(2024, 3, 4, tzinfo=UTC)
_MINUTES = 7 * 24 * 60
_BLOCK = 100_000
# These are the shares of the posts that have each feature.
_RETWEETS = 0.35
_PLACES = 0.25
_COMMENTS = 0.7
_HASHTAGS = 0.3
_LINKS = 0.3
_GOLDEN_RATIO = 0.6180339887498949


def event_times() -> dict[str, datetime]:
    """Return when each event breaks, by its label."""
    return {theme.tag: START + timedelta(hours=theme.hour) for theme in THEMES if theme.hour is not None}


def generate(n: int, seed: int = 0, *, labels: bool = False) -> pa.Table:
    """Return `n` posts in time order, with the columns of `fastsum.read`, and each one's topic or event if `labels`.

    They have 17 topics, chatter, a daily rhythm, four events, retweets, and place names whose number grows with `n`.
    """
    return pa.concat_tables(generate_batches(n, seed, labels=labels))


def generate_batches(n: int, seed: int = 0, *, labels: bool = False) -> Iterator[pa.Table]:
    """Return the posts of `generate`, 100,000 at a time."""
    if not all(isinstance(number, Integral) and number >= 0 for number in (n, seed)):
        raise InputError(f"n and seed must be whole numbers that are not negative, not {n!r} and {seed!r}")
    rates = _cumulative_rates()
    blocks = (_block(rates, first, n, np.random.default_rng([seed, first])) for first in range(0, max(n, 1), _BLOCK))
    return (block if labels else block.drop_columns("label") for block in blocks)


def _cumulative_rates() -> Floats:
    """Return how much each theme is posted about in each minute, summed over the themes up to it."""
    hours = np.arange(_MINUTES) / 60
    daily_rhythm = 1 - 0.7 * np.cos(2 * np.pi * (hours - 4) / 24)
    rates = []
    for rank, theme in enumerate(THEMES):
        if theme.hour is None:
            rates.append(0.75 * daily_rhythm / (3 + rank))
        else:
            has_broken = hours >= theme.hour
            rates.append(9 * has_broken * np.exp(-abs(hours - theme.hour) / 1.2))
    return np.cumsum(rates, axis=0).T


def _join(*parts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "")


def _strings(numbers: Array) -> pa.Array:
    return pa.array(numbers).cast(pa.string())


def _draw(choices: list[str], among: Int64s, rng: np.random.Generator, skew: float = 1) -> pa.Array:
    """Return for each post one of the alternatives in `choices[among]`. A skew above 1 favours the early ones."""
    lists = [text.split("|") for text in choices]
    sizes = np.array([len(options) for options in lists])
    starts = np.cumsum(sizes) - sizes
    picks = starts[among] + (sizes[among] * rng.random(len(among)) ** skew).astype(int)
    return pa.array([option for options in lists for option in options]).take(picks)


def _only_where(wanted: Bools, texts: pa.Array) -> pa.Array:
    """Spread the texts over the places that are wanted, and leave the others empty."""
    return pa.concat_arrays([pa.array([""]), texts]).take(np.cumsum(wanted) * wanted)


def _place_names(count: int, rng: np.random.Generator) -> pa.Array:
    """Return names that spell out ranks drawn from a power law, so that new ones keep coming."""
    starts = phrases.NAME_STARTS.split()
    middles = phrases.NAME_MIDDLES.split()
    ends = phrases.NAME_ENDS.split()
    rank = (30 * rng.pareto(0.4, count)).clip(max=1e12).astype(np.int64)
    rank, start = np.divmod(rank, len(starts))
    rank, end = np.divmod(rank, len(ends))
    parts = [pa.array(starts).take(start)]
    while rank.any():
        middle = np.where(rank > 0, (rank - 1) % len(middles) + 1, 0)
        parts.append(pa.array(["", *middles]).take(middle))
        rank = (rank - 1).clip(0) // len(middles)
    return _join(*parts, pa.array(ends).take((end + start) % len(ends)))


def _messages(themes: Int64s, rng: np.random.Generator) -> pa.Array:
    """Return a text on each of these themes."""
    for_all = np.zeros_like(themes)
    shares = [[_PLACES], [_COMMENTS], [_HASHTAGS], [_LINKS]]
    has_place, has_comment, has_hashtag, has_link = rng.random((len(shares), len(themes))) < shares
    has_hashtag &= np.array([theme.tag != "chatter" for theme in THEMES])[themes]

    places = _join(_draw([phrases.PLACES], for_all[has_place], rng), _place_names(int(has_place.sum()), rng))
    comments = _draw([theme.comments for theme in THEMES], themes[has_comment], rng)
    hashtags = pa.array([f" #{theme.tag}" for theme in THEMES]).take(themes[has_hashtag])
    links = _join(" https://example.com/", _strings(rng.integers(1 << 30, size=has_link.sum())))
    return _join(
        _draw([phrases.OPENERS], for_all, rng),
        _draw([theme.subjects for theme in THEMES], themes, rng, skew=1.4),
        " ",
        _draw([theme.remarks for theme in THEMES], themes, rng, skew=1.2),
        _only_where(has_place, places),
        pc.if_else(has_comment | has_link, ".", "!"),
        _only_where(has_comment, _join(" ", comments)),
        _draw([phrases.CLOSERS], for_all, rng),
        _only_where(has_hashtag, hashtags),
        _only_where(has_link, links),
    )


def _minutes(rates: Floats, rows: Int64s, total: int, rng: np.random.Generator) -> Floats:
    """Return when each of these rows is posted, in minutes since the start."""
    posted = np.concatenate([[0], np.cumsum(rates[:, -1])])
    progress = (rows + rng.random(len(rows))) / max(total, 1)
    minutes: Floats = np.interp(progress * posted[-1], posted, np.arange(len(posted)))
    return minutes


def _sources(count: int, total: int, rng: np.random.Generator) -> Int64s:
    """Return the row of a block that each row retweets, or else its own.

    A retweet goes back a little way, to a row that a power of two divides. So a few posts get most retweets.
    """
    rows = np.arange(count)
    is_retweet = (rng.random(count) < _RETWEETS) & (rows > 0)
    max_power = max(1, total // 1000).bit_length()
    reach = 1 << (rng.geometric(0.3, count) - 1).clip(max=max_power)
    latest_originals = np.maximum.accumulate(np.where(is_retweet, 0, rows))
    return np.where(is_retweet, latest_originals[rows // reach * reach], rows)


def _block(rates: Floats, first: int, total: int, rng: np.random.Generator) -> pa.Table:
    count = min(_BLOCK, total - first)
    rows = np.arange(count)
    minutes = _minutes(rates, first + rows, total, rng)
    mix = rates[minutes.astype(int).clip(max=_MINUTES - 1)]
    themes = (mix < rng.random((count, 1)) * mix[:, -1:]).sum(axis=1)
    sources = _sources(count, total, rng)
    is_retweet = sources != rows

    users = (max(total // 5, 10) * rng.random(count) ** 2).astype(np.int64)
    names = _join("user", _strings(users))
    prefixes = _only_where(is_retweet, _join("RT @", names.take(sources[is_retweet]), ": "))
    fame = (users * _GOLDEN_RATIO + 0.5) % 1  # this spreads evenly, and is the same in every block
    seconds = int(START.timestamp()) + (minutes * 60).astype(np.int64)
    return pa.table(
        {
            "id": _strings(first + rows + 1),
            "text": _join(prefixes, _messages(themes, rng).take(sources)),
            "created_at": pa.array(seconds * 10**6, pa.timestamp("us", "UTC")),
            "user": names,
            "followers": (150 * fame / (1.00001 - fame)).astype(np.int64),
            "retweets": np.bincount(sources[is_retweet], minlength=count)[sources],
            "label": pa.array([theme.tag for theme in THEMES]).take(themes[sources]),
        }
    )
