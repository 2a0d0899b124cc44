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
from fastsum.api.reading import open_posts
from fastsum.api.user_rank import weights_by_user
from fastsum.api.weights import column_numbers
from fastsum.clusters.live import HEAVIEST
from fastsum.io import COLUMNS, Posts, ReadOptions, Tweets
from fastsum.io.columns import flags, numbers, whole
from fastsum.io.notices import Notices
from fastsum.stream.engine import Engine
from fastsum.stream.sample import POSTS

Weights: TypeAlias = str | Mapping[Any, float] | ArrayLike | None
Withdrawn: TypeAlias = Sequence[str | int] | pa.Table | None

_NO_POSTS = POSTS.empty_table()


def sources(tweets: Tweets, weights: Weights, withdrawn: Withdrawn, options: ReadOptions) -> Iterator[Posts]:
    """One source, or one for each table of an iterator, opened only when its turn comes."""
    if isinstance(tweets, Iterator):
        first = list(islice(tweets, 1))
        tweets = chain(first, tweets)
        if first and hasattr(first[0], "columns"):
            if withdrawn is not None or not isinstance(weights, str | Mapping | None):
                raise InputError("weights for each post, and withdrawn, need one table: call update for each batch")
            return (open_posts(table, **options) for table in tweets)
    return iter([open_posts(tweets, **options)])


def _weights(weights: Weights, source: Posts) -> Floats | None:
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


def _notices(withdrawn: Withdrawn, source: Posts) -> tuple[pa.Array, Int64s]:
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


def _withdraw_earlier(engine: Engine, withdrawn: pa.Table) -> None:
    """Apply an input's `WITHDRAWALS` to the posts that came before it. Its own posts have had them applied."""
    if len(withdrawn):
        before = np.full(len(withdrawn), engine.arrivals)
        engine.update(_NO_POSTS, notices=Notices(whole(withdrawn["id"]), before, flags(withdrawn["version"].is_null())))


def feed(engine: Engine, source: Posts, weights: Weights, withdrawn: Withdrawn) -> Iterator[Int64s]:
    """Pass a source's posts to the engine, and yield their clusters a table at a time."""
    values = _weights(weights, source)
    given = None if withdrawn is None else _notices(withdrawn, source)
    _withdraw_earlier(engine, source.withdrawn)
    total = engine.arrivals + len(source)
    says_more = not set(source.names()).issubset(COLUMNS)  # an update of one post pays for every column
    start = 0
    for posts in source.batches(POSTS.names if says_more else COLUMNS):
        source.check_times()
        stop = start + len(posts)
        notices = None
        if given is not None:
            ids, positions = given
            inside = (positions >= start) & ((positions < stop) | (stop == len(source)))
            if inside.any():
                notices = _among(posts, engine.arrivals, ids.filter(inside), positions[inside] - start)
        blank = np.isin(np.arange(start, stop), source.blanked) if len(source.blanked) else None
        yield engine.update(posts, None if values is None else values[start:stop], notices, blank, total)
        start = stop
