"""`timeline`: the stories of a file or a corpus. `History.draw` makes the timeline from what `CorpusHistory` gives."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, tzinfo
from functools import cached_property
from typing import Any, Unpack

import pyarrow as pa

from fastsum._util.arguments import Moment, time_range
from fastsum._util.arrays import Int64s
from fastsum.api.history import Every, History, Wanted
from fastsum.api.narrowing import Narrowing, narrow, resolve_range, within
from fastsum.api.request import Request
from fastsum.corpus.corpus import Corpus
from fastsum.corpus.scope import Scope
from fastsum.corpus.search import Searches
from fastsum.events.burst_records import Bursts
from fastsum.events.choice import opening_sizes
from fastsum.events.counting import DatedPosts
from fastsum.events.event import Entry
from fastsum.events.replay import Replay
from fastsum.events.volumes import Volumes, WindowCounts
from fastsum.io import Origin, Tweets
from fastsum.results.summary import Summary
from fastsum.results.timeline import Timeline


def _summarize(scope: Scope, k: int) -> Summary:
    return Request(method="digest", is_summary=True, k=k).answer(scope)


class CorpusHistory(History):
    """The history of the posts that `narrow` chooses from an input, given the keywords in `narrowing`.

    It pickles as its origin and those keywords, and reads the posts again when it is next asked.
    """

    def __init__(self, origin: Origin, narrowing: dict[str, Any], scope: Scope | None = None) -> None:
        """`scope` is those posts, if they have been read already."""
        self._origin = origin
        self._narrowing = narrowing
        self._given_scope = scope

    def __reduce__(self) -> tuple[Any, ...]:
        return CorpusHistory, (self._origin, self._narrowing)

    @cached_property
    def _scope(self) -> Scope:
        if self._given_scope is not None:
            return self._given_scope
        return narrow(Corpus.reopen(self._origin), **self._narrowing)

    @cached_property
    def _replay(self) -> Replay:
        """The replay of a whole corpus is kept with it, for later calls."""
        is_narrowed = bool(self._scope.description)
        if is_narrowed:
            return Replay(self._scope)
        return self._scope.corpus.memo("replay", lambda: Replay(self._scope))

    @property
    def timezone(self) -> tzinfo:
        return self._scope.corpus.timezone

    @property
    def description(self) -> str:
        return self._scope.description

    def range(self, since: Moment, until: Moment) -> tuple[int | None, int | None]:
        return resolve_range(self._scope.corpus, since, until)

    def volumes(self, size: int | None = None) -> Volumes:
        return self._replay.volumes(size)

    def summarize(self, k: int, since: datetime | None, until: datetime | None) -> Summary:
        return _summarize(within(self._scope, since, until), k)

    def rows_of(self, entry: Entry) -> Int64s:
        return self._story_posts(entry).row_set.rows()

    def _summarize_story(self, k: int, entry: Entry) -> Summary:
        return _summarize(self._story_posts(entry), k)

    def _between(self, start: int | None, stop: int | None) -> Scope:
        since = None if start is None else self._local(start)
        until = None if stop is None else self._local(stop)
        return within(self._scope, since, until)

    def _story_posts(self, entry: Entry) -> Scope:
        """Return the posts that an event's volume counts."""
        event = entry.event
        scope = self._between(event.time, event.end)
        if not event.search:
            return scope
        found = scope.passing(Searches(scope.corpus, [event.search]).finds_any)
        return replace(found, description=f"{scope.description} with {event.search}")

    def _bursts(self, sizes: tuple[int, ...], stop: int | None, notes: list[str]) -> Bursts:
        return self._replay.bursts(self._scope.corpus, opening_sizes(sizes))

    def _posts(self, rows: Int64s) -> pa.Table:
        return self._scope.corpus.take(rows, ("id", "text", "retweeted"))

    def _follow(self, entries: Sequence[Entry]) -> list[Entry]:
        followed = self._replay.follow(self._scope.corpus, entries)
        about = self._narrowing.get("about")
        if about is None:
            return followed
        return [entry.changed(search=f"({about}) ({entry.event.search})") for entry in followed]

    def _windows(self, volumes: Volumes, size: int, start: int | None, stop: int | None) -> WindowCounts:
        """Count a range's posts again, so that the windows at its ends have only those inside it."""
        if start is None and stop is None:
            return volumes.windows(size)
        return DatedPosts.of(self._between(start, stop).row_set, size).volumes.windows(size)

    def _covered(self, first: int, last: int, start: int | None, stop: int | None) -> tuple[int, int]:
        since = first if start is None else max(first, start)
        until = last if stop is None else min(last, stop)
        return since, until

    def _first_notes(self, total: int, is_range: bool) -> list[str]:
        notes = list(self._scope.notes)
        if not total:
            place = " in this range" if is_range else ""
            notes.append(self._scope.cause or f"There are no posts{self._scope.description}{place}.")
        return notes


def _check_moments(since: Moment, until: Moment) -> None:
    """Refuse what is neither a time nor a span. Their order is checked later, as a span depends on the posts."""
    time_range(since=since, until=None, newest=lambda: 0)
    time_range(since=None, until=until, newest=lambda: 0)


def timeline(
    tweets: Tweets,
    k: int | None = None,
    *,
    sensitivity: float | None = None,
    every: Every = None,
    detector: str | None = None,
    **options: Unpack[Narrowing],
) -> Timeline:
    """Find what happened and when, in posts that may come in any order.

    Args:
        tweets: A `Corpus`, or what `read` takes. It needs times.
        k: Give the `k` events that matter most, in time order. By default, up to 20 of those that stand out.
        sensitivity: 2 halves what it takes to stand out, and makes room for twice as many. 0.5 does the opposite.
        every: Use windows of this one size, such as "30s", "6h" or a `timedelta`. By default, all that suit the range.
        detector: "burst" by default, or Sumblr's "summary", "volume" or "sum-vol".
        about, where: Give the timeline of the posts that match, as for `summarize`.
        since, until: Give the events with since <= time < until. A span such as "6h" counts back from the newest post.

    Other keywords are those of `read`.
    """
    # The range does not narrow the posts, as those outside it still show what is usual.
    since = options.pop("since", None)
    until = options.pop("until", None)
    asked: dict[str, Any] = {"k": k, "sensitivity": sensitivity, "every": every, "detector": detector}
    # A bad value is refused before the posts are read.
    Wanted.of(**asked)
    _check_moments(since, until)

    scope = narrow(tweets, **options)
    narrowing = {"about": options.get("about"), "where": options.get("where")}
    return CorpusHistory(scope.corpus.origin, narrowing, scope).draw(since, until, **asked)
