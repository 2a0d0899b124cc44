"""How every verb opens its posts, and narrows them to the ones asked about."""

from dataclasses import replace
from typing import Any, Unpack

import numpy as np
import pyarrow as pa

from fastsum._util.arguments import Moment, time_range, to_datetime
from fastsum._util.wording import counted
from fastsum.corpus.corpus import Corpus
from fastsum.corpus.scope import Scope
from fastsum.events.choice import newest_of
from fastsum.io import ReadOptions, Source, Tweets, pop_read_options
from fastsum.io.columns import numbers
from fastsum.io.schema import no_times


class Narrowing(ReadOptions, total=False):
    """The keywords that every verb takes, beside those of `read`."""

    since: Moment
    until: Moment


def pop_narrowing(options: dict[str, Any]) -> Narrowing:
    """Take the keywords of `narrow` out of a call's."""
    taken: Any = {name: options.pop(name) for name in Narrowing.__annotations__ if name in options}
    narrowing: Narrowing = taken
    return narrowing


def narrow(tweets: Tweets, **options: Unpack[Narrowing]) -> Scope:
    """The posts that a call is about, each once."""
    asked: dict[str, Any] = dict(options)
    reading = pop_read_options(asked)
    if unknown := asked.keys() - Narrowing.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    return within(Scope.whole(Corpus.of(tweets, **reading)), **asked)


def needed_times(posts: Corpus | Source, purpose: str) -> pa.ChunkedArray:
    times = posts.times()
    if len(times) and times.null_count == len(times):
        raise no_times(purpose)
    return times


def within(scope: Scope, since: Moment = None, until: Moment = None) -> Scope:
    """The posts with since <= time < until. A span counts back from the corpus's newest post."""
    if since is None and until is None:
        return scope
    zone, everyone = scope.corpus.timezone, needed_times(scope.corpus, "a range")
    start, stop = time_range(since, until, lambda: newest_of(numbers(everyone.drop_null())), zone)
    column, notes = scope.narrowed(everyone), scope.notes
    times = numbers(column, never := np.iinfo(np.int64).max)
    inside = (times < (never if stop is None else stop)) & (start is None or times >= start)
    if column.null_count:
        notes += (f"{counted(column.null_count, 'post')} without a time, and so in no range.",)
    first, last = (None if end is None else to_datetime(end).astimezone(zone) for end in (start, stop))
    return replace(scope.only(np.flatnonzero(inside)), since=first, until=last, notes=notes)
