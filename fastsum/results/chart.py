"""A timeline's volume as a chart in HTML or in characters, and the round times that divide it."""

import html
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta, tzinfo
from itertools import count, pairwise

import numpy as np
import pyarrow as pa

from fastsum._util.arguments import to_datetime
from fastsum._util.wording import clock, counted, readable, spell_span
from fastsum.events.volumes import ORIGIN

_MINUTES = (0.25, 0.5, 1, 2, 5, 10, 20, 30, 60, 120, 180, 360, 720, 1440, 2880, 10_080, 20_160)
_BARS = 160
_MARK_WIDTH, _MARK_HEIGHT = 0.06, 17  # on a phone: a share of the chart's width, and percent of its height
_SPARKS = " ▁▂▃▄▅▆▇█"
STYLE = """<style>
.fs-chart{--bar:#3b82c4;--mark:#c2410c;position:relative;margin:3.4em 0 2.4em;height:11em;font-size:.8rem;line-height:1}
.fs-chart svg{display:block;width:100%;height:100%;fill:var(--bar);border-bottom:1px solid #8888}
.fs-chart>span,.fs-chart>a{position:absolute;box-sizing:border-box;white-space:nowrap}
.fs-top{left:0;top:-3.2em;opacity:.75}
.fs-part{top:0;bottom:-1.9em;padding:0 0 .35em .35em;border-left:1px solid #8884;color:inherit;text-decoration:none;
display:flex;align-items:flex-end;container-type:inline-size}
@container (width<3.4em){.fs-part span{display:none}}
@container (width<4.8em){.fs-part .fs-long{display:none}}
a.fs-part:hover,a.fs-part:focus-visible{background:#8882}
.fs-event{width:1.7em;height:1.7em;margin:0 0 .15em -.85em;border-radius:50%;background:var(--mark);color:#fff;
font-weight:600;line-height:1.7;text-align:center;text-decoration:none}
.fs-event::after{content:"";position:absolute;left:50%;top:100%;height:var(--stem);border-left:1px solid var(--mark);
opacity:.6;pointer-events:none}
a.fs-event:hover,a.fs-event:focus-visible{z-index:1;transform:scale(1.2)}
</style>"""


def _candidates(start: datetime, bar: timedelta) -> Iterator[Iterator[datetime]]:
    """Ever coarser series of round times on the clock of `start`, and after it. None is finer than the bars."""
    monday = to_datetime(ORIGIN).replace(tzinfo=start.tzinfo)
    for step in (timedelta(minutes=minutes) for minutes in _MINUTES):
        if not step % bar:
            yield (monday + turn * step for turn in count((start - monday) // step + 1))
    for months in (1, 2, 3, 6, *(12 * base * 10**power for power in range(4) for base in (1, 2, 5))):
        numbers = count(((12 * start.year + start.month - 1) // months + 1) * months, months)
        yield (datetime(min(number // 12, 9999), number % 12 + 1, 1, tzinfo=start.tzinfo) for number in numbers)


def round_cuts(volume: pa.Table, most: int, zone: tzinfo) -> list[datetime]:
    """The ends of `volume`, with the finest round times between them that make at most `most` stretches."""
    if not len(volume):
        return []
    start, end = (time.as_py().astimezone(zone) for time in (volume["start"][0], volume["end"][-1]))
    for series in _candidates(start, volume["end"][0].as_py() - volume["start"][0].as_py()):
        cuts = [next(series) for _ in range(most)]
        if cuts[-1] >= end:
            return [start, *(cut for cut in cuts if cut < end), end]
    return [start, end]


def text_chart(volume: pa.Table, events: Sequence[datetime], width: int) -> list[str]:
    """A sparkline of at most `width` characters, and under it a caret for each event."""
    if len(volume) < 2:
        return []
    start, end, width = volume["start"][0].as_py(), volume["end"][-1].as_py(), min(width, len(volume))
    passed = np.concatenate([[0], np.cumsum(volume["posts"].to_numpy())])
    posts = np.diff(np.interp(np.linspace(0, len(volume), width + 1), np.arange(len(passed)), passed))
    heights = np.ceil(posts / posts.max() * (len(_SPARKS) - 1)).astype(int)
    marked = {int((time - start) / (end - start) * width) for time in events}
    carets = "".join("^" if at in marked else " " for at in range(width)).rstrip()
    return ["".join(_SPARKS[height] for height in heights.tolist()), *[carets] * bool(carets)]


def _label(time: datetime, length: timedelta) -> str:
    if length > timedelta(days=100):
        return f"{time:%Y}" if length > timedelta(days=1500) else f"{time:%b %Y}"
    if length > timedelta(days=3) or time == time.replace(hour=0, minute=0, second=0):
        return f"{time.day} {time:%b}"
    return f"{time:%H:%M:%S}" if time.second and length < timedelta(minutes=10) else f"{time:%H:%M}"


def _element(kind: str, style: str, text: str, title: str, link: str | None) -> str:
    tag, target = ("a", f' href="{html.escape(link)}" aria-label="{html.escape(title)}"') if link else ("span", "")
    return f'<{tag} class="{kind}" style="{style}" title="{html.escape(title)}"{target}>{text}</{tag}>'


def _free_height(marks: list[tuple[float, int]], place: float, height: int) -> int:
    """The nearest height, upward first, at which a mark covers none of those before it."""
    near = [bottom for other, bottom in marks[-8:] if place - other < _MARK_WIDTH]
    tries = (*range(height, 101), *range(height, -1, -1))
    return next((bottom for bottom in tries if all(abs(bottom - other) >= _MARK_HEIGHT for other in near)), height)


def volume_chart(volume: pa.Table, events: pa.Table, cuts: Sequence[datetime], links: Sequence[str | None]) -> str:
    """Bars of posts, a numbered mark for each event, and a labelled column for each stretch between `cuts`.

    `links` has a target for each stretch and then each event. The page needs `STYLE` once.
    """
    if not len(volume):
        return ""
    start = volume["start"][0].as_py()  # in UTC, so that a difference from it is one of time, not of wall clocks
    length = volume["end"][-1].as_py() - start
    merged = -(-len(volume) // _BARS)
    posts = np.add.reduceat(volume["posts"].to_numpy(), np.arange(0, len(volume), merged))
    bar, top = length / len(volume) * merged, max(1, int(posts.max()))
    heights = np.ceil(100 * posts / top).astype(int)
    targets, marks = iter(links), list[tuple[float, int]]()
    path = "".join(f"V{100 - height}h1" for height in heights.tolist())
    parts = [
        f'<svg viewBox="0 0 {len(volume) / merged:g} 100" preserveAspectRatio="none" role="img" '
        f'aria-label="Posts over time"><path d="M0 100{path}V100z"/></svg>',
        f'<span class="fs-top">Peak: {counted(top, "post")} in {spell_span(bar)}</span>',
    ]
    for since, until in pairwise(cuts):
        share = ((until - start) - (since - start)) / length
        style, label = f"left:{(since - start) / length:.2%};width:{share:.2%}", _label(since, length)
        label = f'<span class="fs-{"long" if len(label) > 6 else "short"}">{label}</span>'
        parts.append(_element("fs-part", style, label, f"{clock(since)} to {clock(until)}", next(targets, None)))
    for number, event in enumerate(events.select(["time", "text"]).to_pylist(), 1):
        place = min(max((event["time"] - start) / length, 0), 1)
        at = min(int(place * len(volume) / merged), len(heights) - 1)
        height = int(heights[at : at + 2].max())
        marks.append((place, bottom := _free_height(marks, place, height)))
        style = f"left:{place:.2%};bottom:{bottom}%;--stem:{0.11 * max(0, bottom - height):.1f}em"
        parts.append(_element("fs-event", style, str(number), readable(event["text"], 60), next(targets, None)))
    return f'<div class="fs-chart">{"".join(parts)}</div>'
