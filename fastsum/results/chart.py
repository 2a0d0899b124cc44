"""The charts of results: in characters for a terminal, and in SVG for a notebook."""

from collections.abc import Sequence
from datetime import datetime, tzinfo
from html import escape

import numpy as np
import pyarrow as pa

from fastsum._util.arrays import Int64s
from fastsum._util.wording import readable, sparkline
from fastsum.events.event import Event
from fastsum.events.volumes import WindowCounts, without_strays
from fastsum.results.axis import Axis
from fastsum.results.periods import DAY, MINUTE
from fastsum.results.svg import COLOURS, REST, stacked_bars
from fastsum.results.trend import Trend

_NAMING_WORDS = 3
_LONGEST_NAME = 60


def text_chart(volume: pa.Table, events: Sequence[datetime], width: int) -> list[str]:
    """Return a sparkline of at most `width` characters, and a line with a caret under each event."""
    if len(volume) < 2:
        return []
    width = min(width, len(volume))
    passed = np.concatenate([[0], np.cumsum(volume["posts"].to_numpy())])
    edges = np.linspace(0, len(volume), width + 1)
    posts = np.diff(np.interp(edges, np.arange(len(passed)), passed))
    lines = [sparkline(posts.tolist())]

    start = volume["start"][0].as_py()
    end = volume["end"][-1].as_py()
    marked = {int((time - start) / (end - start) * width) for time in events}
    carets = "".join("^" if column in marked else " " for column in range(width)).rstrip()
    return [*lines, carets] if carets else lines


def _axis(windows: WindowCounts, size: int, zone: tzinfo) -> Axis:
    return Axis.of(int(windows.starts[0]), int(windows.starts[-1]) + 1, zone, wanted=(DAY, MINUTE), min_size=size)


def _name(words: Sequence[str]) -> str:
    return readable(", ".join(words[:_NAMING_WORDS]), _LONGEST_NAME)


def _figure(axis: Axis, chart: str, key: Sequence[tuple[str, str]]) -> str:
    """Return a chart under its caption. `key` has signs in HTML, and their names."""
    entries = "".join(
        f'<span style="display:inline-block;margin-right:1.2em">{sign} <bdi>{escape(name)}</bdi></span>'
        for sign, name in key
    )
    return (
        '<div class="tex2jax_ignore mathjax_ignore" style="max-width:60em;margin-bottom:1em">'
        f"<p>Posts per {axis.unit.name} ({escape(str(axis.zone))})</p>{chart}<small>{entries}</small></div>"
    )


def by_calendar(windows: WindowCounts, size: int, zone: tzinfo) -> tuple[Axis, Int64s] | None:
    """Add short windows up into the bars of a chart."""
    if not len(windows.starts):
        return None
    axis = _axis(windows, size, zone)
    return axis, np.bincount(axis.bars(windows.starts), windows.posts, len(axis)).astype(np.int64)


def timeline_figure(axis: Axis, posts: Int64s, events: Sequence[Event]) -> str:
    """Return a chart of all posts, with a numbered mark for each event."""
    marks = [(number, event.time, _name(event.words)) for number, event in enumerate(events)]
    chart = stacked_bars(axis, posts[None], COLOURS[:1], marks)
    return _figure(axis, chart, [(f"<b>{number}</b>", name) for number, _, name in marks])


def topics_figure(trend: Trend, names: Sequence[str], zone: tzinfo) -> str:
    """Return a chart of as many topics as there are colours, with all other posts above them."""
    if not len(trend.minutes):
        return ""
    times = trend.minutes * MINUTE.size
    counts = trend.counts.astype(np.int64)
    size = trend.step * MINUTE.size
    axis = _axis(without_strays(WindowCounts(times, counts), size), size, zone)

    shown = min(len(names), len(COLOURS))
    layers = np.where((trend.topics < 0) | (trend.topics > shown), shown, trend.topics)
    bars = axis.bars(times)
    inside = (bars >= 0) & (bars < len(axis))
    series = np.zeros((shown + 1, len(axis)), np.int64)
    np.add.at(series, (layers[inside], bars[inside]), counts[inside])

    colours = [*COLOURS[:shown], REST]
    signs = [f'<span style="color:{colour}">■</span>' for colour in colours]
    labels = [f"{topic}: {readable(name, _LONGEST_NAME)}" for topic, name in enumerate(names[:shown])]
    key = list(zip(signs, [*labels, "other posts"], strict=True))
    return _figure(axis, stacked_bars(axis, series, colours), key)
