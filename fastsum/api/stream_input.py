"""What `Stream.update` is given, as tables of posts with their weights and the notices among them."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple, TypeAlias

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
from fastsum.clusters.live import MAX_WEIGHT
from fastsum.io import COLUMNS, Posts, ReadOptions, Tweets
from fastsum.io.attachments import Reading, reading_of
from fastsum.io.columns import flags, integers, numbers, take_rising, whole
from fastsum.io.notices import NOTICES, text_versions
from fastsum.io.schema import FIELDS, FULL_SCHEMA
from fastsum.stream.engine import Engine
from fastsum.stream.screening import PLACED_NOTICES

Weights: TypeAlias = str | Mapping[Any, float] | ArrayLike | None
Withdrawn: TypeAlias = Sequence[str | int] | pa.Table | None


class Opened(NamedTuple):
    """A source, and the call of `read` or `read_batches` that its posts go back to, if any."""

    source: Posts
    reading: Reading | None


def open_sources(tweets: Tweets, weights: Weights, withdrawn: Withdrawn, options: ReadOptions) -> Iterator[Opened]:
    """Return one source, or one for each table of an iterator. Each of those is opened only when its turn comes."""
    if isinstance(tweets, Iterator):
        first = list(islice(tweets, 1))
        tweets = chain(first, tweets)
        yields_tables = bool(first) and hasattr(first[0], "columns")
        if yields_tables:
            if withdrawn is not None or not isinstance(weights, str | Mapping | None):
                raise InputError("weights for each post, and withdrawn, need one table: call update for each batch")
            return (Opened(open_posts(table, **options), reading_of(table)) for table in tweets)
    return iter([Opened(open_posts(tweets, **options), reading_of(tweets))])


def _checked_weights(weights: Weights, source: Posts) -> Floats:
    if isinstance(weights, Mapping):
        weights = weights_by_user(weights, source.column("user"))
    elif isinstance(weights, str):
        if weights == "social":
            raise InputError("social scores would differ from batch to batch: pass fastsum.social_scores of all posts")
        weights = column_numbers(source, weights)
    values = weight_array("weights", weights, len(source), "post")
    if values.max(initial=0) > MAX_WEIGHT:
        raise InputError(f"a stream's weights can be at most {MAX_WEIGHT:g}, and one is {values.max():g}: scale them")
    return values


def _checked_notices(withdrawn: Withdrawn, posts: int) -> pa.Table:
    """Return what a caller gives as `withdrawn` beside so many posts, as `NOTICES` in order of position."""
    try:
        if isinstance(withdrawn, pa.Table):
            given = withdrawn
        else:
            ids = pa.array([withdrawn] if isinstance(withdrawn, str | int) else withdrawn)
            given = pa.table({"id": ids, "position": np.full(len(ids), posts)})
        positions = numbers(given["position"], -1)
        edited = given["edited"] if "edited" in given.column_names else pa.nulls(len(given))
        notices = pa.table({"id": given["id"], "position": positions, "edited": edited}).cast(NOTICES)
    except (pa.ArrowException, KeyError, TypeError, OverflowError):
        raise InputError("withdrawn must be a list of posts' ids, or a table of `id` and `position`") from None
    if ((positions < 0) | (positions > posts)).any():
        raise InputError(f"a position in withdrawn must be a number of posts from 0 to {posts:,}")
    return notices.sort_by("position")


def _notices_between(notices: pa.Table, start: int, stop: int, *, is_last: bool) -> pa.Table:
    """Return the notices that come before one of the posts from `start` to `stop`, or after the very last post."""
    positions = numbers(notices["position"])
    return notices.filter((positions >= start) & ((positions < stop) | is_last))


def _placed_among(posts: pa.Table, notices: pa.Table, start: int) -> pa.Table:
    """Return `NOTICES` as `PLACED_NOTICES` among posts that begin at position `start`.

    A notice is an edit if the post just after it has its id.
    """
    positions = numbers(notices["position"]) - start
    following_ids = posts["id"].take(integers(positions, positions < len(posts)))
    is_edit = flags(pc.equal(following_ids, notices["id"]))
    versions = np.zeros(len(notices), np.int64)
    versions[is_edit] = text_versions(take_rising(posts["text"], positions[is_edit]))
    columns = [notices["id"], notices["edited"].fill_null(""), integers(versions, is_edit), positions]
    return pa.table(columns, schema=PLACED_NOTICES)


def _placed_first(withdrawals: pa.Table) -> pa.Table:
    """Return an input's `WITHDRAWALS` as `PLACED_NOTICES` before its first post. Only a post's newest edit is kept."""
    is_edit = flags(withdrawals["version"].is_valid())
    newest_first = withdrawals.filter(is_edit).sort_by("edited")[::-1]
    ids = whole(newest_first["id"])
    newest_edits = newest_first.take(pc.index_in(pc.unique(ids), ids))
    notices = pa.concat_tables([withdrawals.filter(~is_edit), newest_edits])
    return notices.append_column("position", integers(np.zeros(len(notices))))


def _withdraw_earlier(engine: Engine, withdrawals: pa.Table) -> None:
    """Apply an input's `WITHDRAWALS` to the posts that came before it. Its own posts have had them applied."""
    if len(withdrawals):
        engine.update(FULL_SCHEMA.empty_table(), notices=_placed_first(withdrawals))


def feed(
    engine: Engine, source: Posts, reading: Reading | None, weights: Weights, withdrawn: Withdrawn
) -> list[Int64s]:
    """Pass a source's posts to the engine a table at a time, and return the clusters of each table's posts."""
    post_weights = None if weights is None else _checked_weights(weights, source)
    given_notices = None if withdrawn is None else _checked_notices(withdrawn, len(source))
    is_as_read = reading is not None and source.names() == list(FIELDS)  # the table has brought its attachment along
    if not is_as_read:
        _withdraw_earlier(engine, source.withdrawn)
    if reading and engine not in reading.streams:
        _withdraw_earlier(engine, reading.withdrawn)
        reading.streams.add(engine)

    expected_arrivals = engine.arrivals + len(source)
    # An update of one post pays for every column, so the last ones are left out where they can only be null.
    columns = COLUMNS if set(source.names()).issubset(COLUMNS) else FULL_SCHEMA.names
    cluster_ids = []
    start = 0
    for posts in source.batches(columns):
        source.check_times()
        if reading and not is_as_read:
            posts = reading.completed(posts)
        stop = start + len(posts)
        notices = None
        if given_notices is not None:
            notices = _notices_between(given_notices, start, stop, is_last=stop == len(source))
            notices = _placed_among(posts, notices, start)
        ids = engine.update(
            posts,
            weights=None if post_weights is None else post_weights[start:stop],
            notices=notices,
            is_blank=np.isin(np.arange(start, stop), source.blanked) if len(source.blanked) else None,
            expected_arrivals=expected_arrivals,
        )
        cluster_ids.append(ids)
        start = stop
    return cluster_ids
