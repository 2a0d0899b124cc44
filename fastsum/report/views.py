"""The tree of views that a reader drills down through: the whole, its events, and ever shorter stretches."""

from collections import deque
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from fastsum import Timeline
from fastsum._util.wording import clock

PARTS = (7, 6, 4)  # the most stretches that a view splits into, at each depth
_FEWEST_POSTS = 50  # to split
_MOST_EVENT_VIEWS = 80
_MOST_EVENTS_LISTED = 900


@dataclass(eq=False)
class View:
    anchor: str
    name: str
    timeline: Timeline | None
    since: datetime | None = None
    until: datetime | None = None
    parent: "View | None" = None
    event: dict[str, Any] | None = None  # the one that this view is about
    parts: int = PARTS[-1]
    stretches: "list[View | None]" = field(default_factory=list)
    events: list[dict[str, Any]] = field(default_factory=list)  # each with the `view` that it opens, if any
    total: int = 0
    picks: list[dict[str, Any]] = field(default_factory=list)
    sample: int = 0  # how many posts the picks and their shares come from

    @property
    def ancestors(self) -> "list[View]":
        return [*self.parent.ancestors, self.parent] if self.parent else []

    @property
    def day(self) -> str:
        """How all its times begin, if they are of one day."""
        ends = (self.timeline.since, self.timeline.until) if self.timeline is not None else ()
        days = {f"{end:%Y-%m-%d} " for end in ends if end}
        return days.pop() if len(days) == 1 else ""

    @property
    def links(self) -> list[str | None]:
        return [f"#{view.anchor}" if view else None for view in [*self.stretches, *(e["view"] for e in self.events)]]

    def neighbour(self, step: int) -> "View | None":
        """The stretch or event before or after this one."""
        if self.parent is None:
            return None
        row = [event["view"] for event in self.parent.events] if self.event else self.parent.stretches
        views = [view for view in row if view and bool(view.event) == bool(self.event)]
        at = views.index(self) + step
        return views[at] if 0 <= at < len(views) else None


def range_name(since: datetime, until: datetime) -> str:
    step = until - since
    first, last = clock(since, step), clock(until, step)
    if step.days and (since.time() != datetime.min.time() or until.time() != datetime.min.time()):
        first, last = clock(since), clock(until)
    return f"{first} to {last.removeprefix(first[:11]) if len(first) > 11 else last}"


def _split(view: View, timeline: Timeline, depth: int) -> list[View | None]:
    spans = timeline.stretches(view.parts)
    if view.event or depth == len(PARTS) or timeline.total < _FEWEST_POSTS or len(spans) < 2:
        return [None] * len(spans)
    stretches = (
        View(f"{view.anchor}-{number}", range_name(*span), timeline.zoom(*span), *span, view)
        for number, span in enumerate(spans, 1)
    )
    return [stretch if stretch.timeline is not None and stretch.timeline.total else None for stretch in stretches]


def _holding(view: View, time: datetime) -> View | None:
    return next((s for s in view.stretches if s and s.since and s.until and s.since <= time < s.until), None)


def plan_views(timeline: Timeline | None) -> list[View]:
    """All views, the whole first. The page's size is bounded, so the shallowest events get views of their own."""
    views = [View("all", "All posts", timeline)]
    queue, event_views, listed = deque(views), 0, 0
    while queue:
        view = queue.popleft()
        if view.timeline is None:
            continue
        depth = len(view.ancestors)
        view.total, view.parts = view.timeline.total, PARTS[min(depth, len(PARTS) - 1)]
        view.stretches = _split(view, view.timeline, depth)
        children = [stretch for stretch in view.stretches if stretch]
        if listed < _MOST_EVENTS_LISTED:
            view.events = view.timeline.to_arrow().to_pylist()
            listed += len(view.events)
        has_room = not view.event and (depth == 0 or event_views + len(view.events) <= _MOST_EVENT_VIEWS)
        for number, event in enumerate(view.events, 1):
            event["view"] = _holding(view, event["time"])
            if has_room:
                span, name = (event["time"], event["end"]), ", ".join(event["words"][:3]) or f"Event {number}"
                event["view"] = View(f"{view.anchor}-e{number}", name, view.timeline.zoom(*span), *span, view, event)
                children.append(event["view"])
                event_views += 1
        views += children
        queue += children
    return views
