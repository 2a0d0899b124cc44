"""How every verb opens its posts, and narrows them to the ones asked about."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import Any, Unpack

import numpy as np
import pyarrow as pa

from fastsum._util.arguments import Moment, time_range, to_datetime
from fastsum._util.arrays import Bools, Int64s
from fastsum._util.wording import counted, readable
from fastsum._util.workers import executor
from fastsum.corpus.corpus import Corpus
from fastsum.corpus.query import parse
from fastsum.corpus.scope import Scope
from fastsum.corpus.search import Search
from fastsum.corpus.shard import SHARDS_A_TASK, Shard
from fastsum.corpus.shares import Share, Shares
from fastsum.corpus.where import Where, conditions, describe, flags, having
from fastsum.events.counting import Column, TimeCounts
from fastsum.events.volumes import SIZES
from fastsum.io import ReadOptions, Source, Tweets, pop_read_options
from fastsum.io.columns import numbers
from fastsum.io.held import HELD
from fastsum.io.schema import no_times

_LONGEST_IN_TITLE = 80
_NEVER = np.iinfo(np.int64).max


class Narrowing(ReadOptions, total=False):
    """The keywords that every verb takes, beside those of `read`."""

    about: str | None
    where: Where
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
    about, where = asked.pop("about", None), asked.pop("where", None)
    query, columns = None if about is None else parse(about), {} if where is None else conditions(where)
    scope = Scope.whole(corpus := Corpus.of(tweets, **reading))
    if query is not None:
        shown = readable(about, _LONGEST_IN_TITLE)
        shown = shown if '"' in shown else f'"{shown}"'
        scope = _passing(scope, Search(corpus, about, query), f"matches {shown}", f" about {shown}")
    for number, (name, values) in enumerate(columns.items()):
        shown = readable(describe(name, values))
        test, joint = having(corpus, name, values), "and" if number else "with"
        with nullcontext() if name in HELD else executor(None):  # the input's own columns are in this process
            scope = _passing(scope, test, f"has {shown}", f" {joint} {shown}")
    return within(scope, **asked)


def _passing(scope: Scope, test: Callable[[Shard], Bools], condition: str, description: str) -> Scope:
    """The posts that pass a test. If it is the one that leaves none, it is named as the cause."""
    kept = replace(scope.passing(test), description=scope.description + description)
    if len(kept) or not len(scope):
        return kept
    return replace(kept, cause=f"Of {counted(len(scope), 'post')}{scope.description}, none {condition}.")


def needed_times(posts: Corpus | Source, purpose: str) -> pa.ChunkedArray:
    times = posts.times()
    if len(times) and times.null_count == len(times):
        raise no_times(purpose)
    return times


def _is_inside(times: Column, start: int | None, stop: int | None, shard: Shard) -> Bools:
    own = numbers(times(shard), _NEVER)
    before: Bools = own < (_NEVER if stop is None else stop)
    return before if start is None else before & (own >= start)


def _timeless(times: Column, shard: Shard, rows: Int64s) -> int:
    own = times(shard)
    return int(np.count_nonzero(flags(own.is_null())[rows])) if own.null_count else 0


def _gaps(times: Column, share: Share) -> int:
    return int(times(share.shard).null_count)


def within(scope: Scope, since: Moment = None, until: Moment = None) -> Scope:
    """The posts with since <= time < until. A span counts back from the corpus's newest post."""
    if since is None and until is None:
        return scope
    corpus, notes = scope.corpus, scope.notes
    times, zone, every = corpus.times_by_shard(), corpus.timezone, Shares.of(corpus.shards, None)
    gaps = corpus.memo("undated", lambda: sum(every.run(partial(_gaps, times), every.each, SHARDS_A_TASK)))
    if len(corpus) and gaps == len(corpus):
        raise no_times("a range")

    def newest() -> int:
        return corpus.memo("newest time", lambda: TimeCounts.of(every, times, SIZES[0]).newest())

    start, stop = time_range(since, until, newest, zone)
    inside = partial(_is_inside, times, start, stop)
    kept = _passing(scope, inside, "is in this range", "") if scope.description else scope.passing(inside)
    if gaps and (timeless := sum(scope.map(partial(_timeless, times)))):
        notes += (f"{counted(timeless, 'post')} without a time, and so in no range.",)
    first, last = (None if end is None else to_datetime(end).astimezone(zone) for end in (start, stop))
    return replace(kept, since=first, until=last, notes=notes)
