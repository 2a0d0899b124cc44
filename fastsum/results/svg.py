"""Posts over time as stacked bars, in SVG that needs no script or style sheet and fills any width.

The report's script draws the same shapes for its other views, and a browser test holds the two together.
"""

from collections.abc import Iterator, Sequence
from html import escape

import numpy as np

from fastsum._util.arrays import Array
from fastsum._util.wording import counted
from fastsum.results.axis import Axis

COLOURS = ("#3d74c4", "#e8893a", "#2f9e8a", "#d1525f", "#8b6bc7", "#d9b435", "#58b4dc", "#df86b8", "#7fae4a", "#9a6c4c")
"""Each can be told from its neighbours, on white and on black."""
REST = "#8a93a04d"
# These are in pixels: the bars, a row of marks, and the room above and below.
_HEIGHT = 190
_MARK = 22
_HEAD = 10
_FOOT = 24
_GAP = 0.07  # on either side of a bar, as a share of its width


def _levels(highest: int) -> range:
    """Return at most seven round values from 0, of which the last is at least `highest`."""
    round_steps = (base * 10**power for power in range(19) for base in (1, 2, 5))
    step = next(step for step in round_steps if 6 * step >= highest)
    return range(0, max(1, highest) + step, step)


def _brief(value: int) -> str:
    if value >= 10**6:
        return f"{value / 10**6:g}M"
    return f"{value / 1000:g}k" if value >= 1000 else str(value)


def _frame(axis: Axis, levels: range, floor: int) -> Iterator[str]:
    for level in levels:
        y = floor - _HEIGHT * level / levels[-1]
        yield f'<line x2="100%" y1="{y:g}" y2="{y:g}" stroke="currentColor" opacity="{0.12 if level else 0.5}"/>'
        yield f'<text x="-8" y="{y + 4:g}" text-anchor="end" opacity=".7">{_brief(level)}</text>'
    for bar, label, has_room in axis.labels():
        x = f"{bar / len(axis):.2%}"
        yield f'<line x1="{x}" x2="{x}" y1="{floor}" y2="{floor + 5}" stroke="currentColor" opacity=".5"/>'
        kind = "tick" if has_room else "tick wide-only"
        yield f'<text class="{kind}" x="{x}" y="{floor + 18}" text-anchor="middle" opacity=".7">{label}</text>'


def _bars(series: Array, colours: Sequence[str], top: int) -> Iterator[str]:
    width = f"{1 - 2 * _GAP:g}"
    for counts, passed, colour in zip(series.tolist(), np.cumsum(series, axis=0).tolist(), colours, strict=True):
        boxes = (
            f"M{bar + _GAP:.2f} {top - upper}h{width}v{count}h-{width}z"
            for bar, (count, upper) in enumerate(zip(counts, passed, strict=True))
            if count
        )
        yield f'<path fill="{colour}" d="{"".join(boxes)}"/>'


def _marks(marks: Sequence[tuple[int, int, str]], spots: Sequence[tuple[float, int]], head: int) -> Iterator[str]:
    """Yield each mark's line and number. The lines come first, so that they pass behind the numbers."""
    centres = [(f"{place:.2%}", head - _HEAD - _MARK * row - _MARK // 2) for place, row in spots]
    for x, y in centres:
        yield (
            f'<line x1="{x}" x2="{x}" y1="{y}" y2="{head + _HEIGHT}" stroke="currentColor" opacity=".4" '
            'stroke-dasharray="2 3"/>'
        )
    for (number, _, title), (x, y) in zip(marks, centres, strict=True):
        yield (
            f'<g class="mark"><title>{escape(title)}</title><circle cx="{x}" cy="{y}" r="10" fill="#39424e"/>'
            f'<text x="{x}" y="{y + 4}" text-anchor="middle" font-weight="600" fill="#fff">{number}</text></g>'
        )


def stacked_bars(axis: Axis, series: Array, colours: Sequence[str], marks: Sequence[tuple[int, int, str]] = ()) -> str:
    """Return a chart of `series`, which has a row of counts for each colour, the lowest first.

    A mark is a number, a time and a title.
    """
    totals = series.sum(axis=0).tolist()
    levels = _levels(max(totals))
    spots = axis.marks([time for _, time, _ in marks])
    head = _HEAD + _MARK * len({row for _, row in spots})
    floor = head + _HEIGHT
    values = (
        f'<rect x="{bar}" width="1" height="{levels[-1]}" fill-opacity="0"><title>{name}: {counted(total, "post")}'
        "</title></rect>"
        for bar, (name, total) in enumerate(zip(axis.names(), totals, strict=True))
    )
    return (
        f'<svg class="chart" role="img" aria-label="Posts per {axis.unit.name}" width="100%" height="{floor + _FOOT}" '
        'font-size="11" fill="currentColor" '
        f'style="display:block;overflow:visible;box-sizing:border-box;padding:0 8px 0 40px;height:{floor + _FOOT}px">'
        f"{''.join(_frame(axis, levels, floor))}{''.join(_marks(marks, spots, head))}"
        f'<svg y="{head}" width="100%" height="{_HEIGHT}" viewBox="0 0 {len(axis)} {levels[-1]}" '
        f'preserveAspectRatio="none">{"".join(_bars(series, colours, levels[-1]))}{"".join(values)}</svg></svg>'
    )
