"""`timeline`: the stories of a file or a corpus."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, tzinfo
from functools import cached_property
from typing import Any, Unpack

import pyarrow as pa

from fastsum._util.arguments import SECOND, Moment, time_range
from fastsum._util.arrays import Int64s
from fastsum.api.history import Every, History, Wanted
from fastsum.api.narrowing import Narrowing, narrow, resolve_range, within
from fastsum.api.request import Request
from fastsum.corpus.corpus import Corpus
from fastsum.corpus.scope import Scope
from fastsum.corpus.search import Searches
from fastsum.events.choice import opening_sizes
from fastsum.events.counting import TimeCounts
from fastsum.events.event import Entry
from fastsum.events.replay import Replay
from fastsum.events.stories import Stories
from fastsum.events.volumes import SIZES, Volumes, Windows
from fastsum.io import Origin, Tweets
from fastsum.results.summary import Summary
from fastsum.results.timeline import Timeline

_SHORTEST = 5 * SECOND  # for the volume of a short range


class CorpusHistory(History):
    """It pickles as its origin and its subject, and reads the posts again when it is next asked."""

    def __init__(self, origin: Origin, subject: dict[str, Any], scope: Scope | None = None) -> None:
        self._origin, self._subject = origin, subject
        if scope is not None:
            self._scope = scope

    def __reduce__(self) -> tuple[Any, ...]:
        return CorpusHistory, (self._origin, self._subject)

    @cached_property
    def _scope(self) -> Scope:
        return narrow(Corpus.reopen(self._origin), **self._subject)

    @property
    def timezone(self) -> tzinfo:
        return self._scope.corpus.timezone

    @cached_property
    def _replay(self) -> Replay:
        """That of a whole corpus is kept with it, for later calls."""
        if self._scope.description:
            return Replay(self._scope)
        return self._scope.corpus.memo("replay", lambda: Replay(self._scope))

    def volumes(self, size: int | None = None) -> Volumes:
        return self._replay.volumes(tuple(sorted({_SHORTEST, *SIZES, size or _SHORTEST})))

    def summarize(self, k: int, since: datetime | None, until: datetime | None) -> Summary:
        return Request("digest", True, k).answer(within(self._scope, since, until))

    def _stories(self, sizes: tuple[int, ...], stop: int | None, notes: list[str]) -> Stories:
        return self._replay.stories(self._scope.corpus, opening_sizes(sizes))

    def _posts(self, rows: Int64s) -> pa.Table:
        return self._scope.corpus.take(rows, ("id", "text", "retweeted"))

    def range(self, since: Moment, until: Moment) -> tuple[int | None, int | None]:
        return resolve_range(self._scope.corpus, since, until)

    def _windows(self, volumes: Volumes, size: int, start: int | None, stop: int | None) -> Windows:
        if start is None and stop is None:
            return volumes.between(size, None, None)
        inside = within(self._scope, *(None if end is None else self._local(end) for end in (start, stop)))
        return TimeCounts.of(inside.row_set, size).windows

    def _covered(self, first: int, last: int, start: int | None, stop: int | None) -> tuple[int, int]:
        return first if start is None else max(first, start), last if stop is None else min(last, stop)

    def _follow(self, entries: Sequence[Entry]) -> list[Entry]:
        followed = self._replay.follow(self._scope.corpus, entries)
        about = self._subject.get("about")
        if about is None:
            return followed
        return [
            entry._replace(event=entry.event._replace(search=f"({about}) ({entry.event.search})")) for entry in followed
        ]

    def _own_posts(self, entry: Entry) -> Scope:
        event = entry.event
        scope = within(self._scope, self._local(event.time), self._local(event.end))
        if not event.search:
            return scope
        found = scope.passing(Searches(scope.corpus, [event.search]).finds_any)
        return replace(found, description=f"{scope.description} with {event.search}")

    def rows_of(self, entry: Entry) -> Int64s:
        return self._own_posts(entry).row_set.rows()

    def _summarize_story(self, k: int, entry: Entry) -> Summary:
        return Request("digest", True, k).answer(self._own_posts(entry))

    def _first_notes(self, total: int, is_range: bool) -> list[str]:
        none = self._scope.cause or f"There are no posts{self._scope.description}{' in this range' * is_range}."
        return [*self._scope.notes, *([] if total else [none])]

    @property
    def description(self) -> str:
        return self._scope.description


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
    asked: dict[str, Any] = {"k": k, "sensitivity": sensitivity, "every": every, "detector": detector}
    since, until = options.pop("since", None), options.pop("until", None)  # earlier posts are still the background
    Wanted.of(**asked)  # these refuse a bad value before the work
    time_range(since, None, int)
    time_range(None, until, int)
    scope, subject = narrow(tweets, **options), {"about": options.get("about"), "where": options.get("where")}
    return CorpusHistory(scope.corpus.origin, subject, scope).draw(since, until, **asked)
