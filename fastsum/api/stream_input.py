"""What `Stream.update` is given, as tables of posts with their weights and the notices among them."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike

from fastsum._util.arguments import weight_array
from fastsum._util.arrays import Floats, Int64s
from fastsum._util.errors import InputError
from fastsum.api.user_rank import weights_by_user
from fastsum.api.weights import column_numbers
from fastsum.clusters.live import HEAVIEST
from fastsum.io import COLUMNS, ReadOptions, Source, Tweets, open_source
from fastsum.io.columns import numbers, whole
from fastsum.stream.engine import Engine
from fastsum.stream.sample import POSTS
from fastsum.stream.screening import Notices

Weights: TypeAlias = str | Mapping[Any, float] | ArrayLike | None
Withdrawn: TypeAlias = Sequence[str | int] | pa.Table | None

_NO_POSTS = POSTS.empty_table()


def sources(tweets: Tweets, weights: Weights, withdrawn: Withdrawn, options: ReadOptions) -> Iterator[Source]:
    """One source, or one for each table of an iterator, opened only when its turn comes."""
    if isinstance(tweets, Iterator):
        first = list(islice(tweets, 1))
        tweets = chain(first, tweets)
        if first and hasattr(first[0], "columns"):
            if withdrawn is not None or not isinstance(weights, str | Mapping | None):
                raise InputError("weights for each post, and withdrawn, need one table: call update for each batch")
            return (open_source(table, **options) for table in tweets)
    return iter([open_source(tweets, **options)])


def _weights(weights: Weights, source: Source) -> Floats | None:
    if weights is None:
        return None
    if isinstance(weights, Mapping):
        weights = weights_by_user(weights, source.column("user"))
    elif isinstance(weights, str):
        if weights == "social":
            raise InputError("social scores would differ from batch to batch: pass fastsum.social_scores of all posts")
        weights = column_numbers(source, weights)
    values = weight_array("weights", weights, len(source), "post")
    if values.max(initial=0) > HEAVIEST:
        raise InputError(f"a stream's weights can be at most {HEAVIEST:g}, and one is {values.max():g}: scale them")
    return values


def _notices(withdrawn: Withdrawn, source: Source) -> tuple[pa.Array, Int64s]:
    """The ids, and how many of the source's posts come before each."""
    count = len(source)
    try:
        if isinstance(withdrawn, pa.Table):
            ids, positions = whole(withdrawn["id"]), numbers(withdrawn["position"], -1)
        else:
            ids = pa.array([withdrawn] if isinstance(withdrawn, str | int) else withdrawn)
            positions = np.full(len(ids), count)
        ids = ids.cast(pa.string())
    except (pa.ArrowException, KeyError, TypeError, OverflowError):
        raise InputError("withdrawn must be a list of posts' ids, or a table of `id` and `position`") from None
    if ((positions < 0) | (positions > count)).any():
        raise InputError(f"a position in withdrawn must be a number of posts from 0 to {count:,}")
    order = np.argsort(positions, kind="stable")
    return ids.take(order), positions[order]


def _among(posts: pa.Table, first: int, ids: pa.Array, positions: Int64s) -> Notices:
    """A notice is an edit if the post just after it has its id."""
    following = posts["id"].take(pa.array(positions, mask=positions == len(posts)))
    return Notices(ids, first + positions, numbers(pc.equal(following, ids)) == 0)


def _withdraw_earlier(engine: Engine, ids: pa.Array, is_final: bool) -> None:
    if len(ids):
        notices = Notices(ids, np.full(len(ids), engine.arrivals), np.full(len(ids), is_final))
        engine.update(_NO_POSTS, notices=notices)


def feed(engine: Engine, source: Source, weights: Weights, withdrawn: Withdrawn) -> Iterator[Int64s]:
    """Pass a source's posts to the engine, and yield their clusters a table at a time."""
    values, given = _weights(weights, source), None if withdrawn is None else _notices(withdrawn, source)
    absent, blanked = source.withdrawn(), source.blanked()
    _withdraw_earlier(engine, absent, is_final=False)
    length, done = source.known_length(), 0
    total = None if length is None else engine.arrivals + length
    # Finding retweets by their text can wait for a query, which has few posts to look at.
    says_more = length is None or not set(source.names()).issubset(COLUMNS)
    for posts in source.batches(POSTS.names if says_more else COLUMNS, need_times=True, keep=False):
        start, done, notices = done, done + len(posts), None
        if given is not None:
            ids, positions = given
            own = (positions >= start) & ((positions < done) | (done == length))
            notices = _among(posts, engine.arrivals, ids.filter(own), positions[own] - start) if own.any() else None
        if len(absent):
            absent = absent.filter(pc.invert(pc.is_in(absent, posts["id"])))
        blank = np.isin(np.arange(start, done), blanked) if len(blanked) else None
        yield engine.update(posts, None if values is None else values[start:done], notices, blank, total)
    _withdraw_earlier(engine, absent, is_final=True)  # the source has no new version of these
