"""How every verb opens its posts, and narrows them to the ones asked about."""

from dataclasses import replace
from functools import partial
from typing import Any, Unpack

import numpy as np
import pyarrow as pa

from fastsum._util.arguments import Moment, time_range, to_datetime
from fastsum._util.arrays import Bools, Int64s
from fastsum._util.wording import counted, readable
from fastsum.corpus.corpus import Corpus
from fastsum.corpus.query import parse
from fastsum.corpus.row_set import RowSet
from fastsum.corpus.scope import Scope
from fastsum.corpus.search import Searches
from fastsum.corpus.shard import NO_TIME, Shard
from fastsum.corpus.where import Where, conditions, having
from fastsum.events.counting import DatedPosts
from fastsum.events.volumes import SIZES
from fastsum.io import ReadOptions, Tweets, pop_read_options
from fastsum.io.columns import flags, numbers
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


def refuse_unknown(options: dict[str, Any], known: type) -> None:
    """Raise as Python does for a keyword that is no key of the typed dict `known`."""
    unknown = options.keys() - known.__annotations__.keys()
    if unknown:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")


def narrow(tweets: Tweets, **options: Unpack[Narrowing]) -> Scope:
    """Return the posts that a call is about, each once."""
    asked: dict[str, Any] = dict(options)
    reading = pop_read_options(asked)
    refuse_unknown(asked, Narrowing)
    about = asked.pop("about", None)
    where = asked.pop("where", None)
    since = asked.pop("since", None)
    until = asked.pop("until", None)
    if about is not None:
        parse(about)  # so that a mistake is refused before the input is read
    column_conditions = [] if where is None else conditions(where)
    corpus = Corpus(tweets, **reading)
    scope = Scope.every_row(corpus)
    if about is not None:
        shown = readable(about, _LONGEST_IN_TITLE)
        shown = shown if '"' in shown else f'"{shown}"'
        search = Searches(corpus, [about])
        scope = replace(scope, notes=(*scope.notes, *search.notes))
        scope = _described(
            scope, scope.passing(search.finds_any), condition=f"matches {shown}", description=f" about {shown}"
        )
    for number, condition in enumerate(column_conditions):
        shown = readable(str(condition))
        joint = "and" if number else "with"
        scope = _described(scope, having(scope, condition), condition=f"has {shown}", description=f" {joint} {shown}")
    return within(scope, since, until).once()


def _described(scope: Scope, kept: Scope, *, condition: str, description: str) -> Scope:
    """Return the posts that a condition has `kept`. If it is the one that leaves none, it is named as the cause."""
    kept = replace(kept, description=scope.description + description)
    if len(kept) or not len(scope):
        return kept
    return replace(kept, cause=f"Of {counted(len(scope.once()), 'post')}{scope.description}, none {condition}.")


def needed_times(corpus: Corpus, purpose: str) -> pa.ChunkedArray:
    """Return the posts' times, or raise if none has one."""
    times = corpus.times()
    if len(times) and times.null_count == len(times):
        raise no_times(purpose)
    return times


def _is_inside(start: int | None, stop: int | None, shard: Shard) -> Bools:
    times = numbers(shard.column("created_at"), NO_TIME)
    before: Bools = times < (NO_TIME if stop is None else stop)
    return before if start is None else before & (times >= start)


def _count_undated(shard: Shard, rows: Int64s) -> int:
    times = shard.column("created_at")
    return int(np.count_nonzero(flags(times.is_null())[rows])) if times.null_count else 0


def resolve_range(corpus: Corpus, since: Moment, until: Moment) -> tuple[int | None, int | None]:
    """Return both ends in microseconds. A span counts back from the corpus's newest post, whatever else was asked."""

    def newest() -> int:
        return DatedPosts.of(RowSet.of(corpus.shards, None), SIZES[0]).newest()

    return time_range(since, until, lambda: corpus.memo("newest time", newest), corpus.timezone)


def within(scope: Scope, since: Moment = None, until: Moment = None) -> Scope:
    """Return the posts with since <= time < until. A span counts back from the corpus's newest post."""
    if since is None and until is None:
        return scope
    corpus = scope.corpus
    corpus.check_times()
    every = RowSet.of(corpus.shards, None)
    all_undated = corpus.memo("undated", lambda: sum(every.map(_count_undated)))
    if len(corpus) and all_undated == len(corpus):
        raise no_times("a range")

    start, stop = resolve_range(corpus, since, until)
    kept = scope.passing(partial(_is_inside, start, stop))
    if scope.description:
        kept = _described(scope, kept, condition="is in this range", description="")
    notes = scope.notes
    undated = sum(scope.once().map(_count_undated)) if all_undated else 0
    if undated:
        notes += (f"{counted(undated, 'post')} without a time, and so in no range.",)
    since = None if start is None else to_datetime(start).astimezone(corpus.timezone)
    until = None if stop is None else to_datetime(stop).astimezone(corpus.timezone)
    return replace(kept, since=since, until=until, notes=notes)
