"""How every verb opens its posts, and narrows them to the ones asked about."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Unpack

import numpy as np
import pyarrow as pa

from fastsum._util.arguments import Moment, time_range, to_datetime
from fastsum._util.arrays import Bools
from fastsum._util.wording import counted, readable
from fastsum.corpus.corpus import Corpus
from fastsum.corpus.query import parse
from fastsum.corpus.scope import Scope
from fastsum.corpus.search import Search
from fastsum.corpus.shard import Shard
from fastsum.corpus.where import Where, conditions, describe, flags, having
from fastsum.events.volumes import newest_of
from fastsum.io import ReadOptions, Source, Tweets, pop_read_options
from fastsum.io.columns import numbers
from fastsum.io.schema import no_times

_LONGEST_IN_TITLE = 80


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
        scope = _passing(scope, having(corpus, name, values), f"has {shown}", f" {'and' if number else 'with'} {shown}")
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


def within(scope: Scope, since: Moment = None, until: Moment = None) -> Scope:
    """The posts with since <= time < until. A span counts back from the corpus's newest post."""
    if since is None and until is None:
        return scope
    corpus, never = scope.corpus, np.iinfo(np.int64).max
    times, zone = corpus.times_by_shard(), corpus.timezone
    if len(corpus) and all(times(shard).null_count == len(shard) for shard in corpus.shards):
        raise no_times("a range")

    def newest() -> int:
        return newest_of(
            np.concatenate([np.empty(0, np.int64), *(numbers(times(s).drop_null()) for s in corpus.shards)])
        )

    def inside(shard: Shard) -> Bools:
        own = numbers(column := times(shard), never)
        gaps.extend([shard] if column.null_count else [])
        before: Bools = own < (never if stop is None else stop)
        return before if start is None else before & (own >= start)

    start, stop = time_range(since, until, lambda: corpus.memo("newest time", newest), zone)
    gaps, notes = list[Shard](), scope.notes
    kept = _passing(scope, inside, "is in this range", "") if scope.description else scope.passing(inside)
    if gaps and (timeless := len(scope.passing(lambda shard: flags(times(shard).is_null())))):
        notes += (f"{counted(timeless, 'post')} without a time, and so in no range.",)
    first, last = (None if end is None else to_datetime(end).astimezone(zone) for end in (start, stop))
    return replace(kept, since=first, until=last, notes=notes)
