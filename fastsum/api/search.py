"""`search`: the posts behind a number."""

from functools import partial
from typing import Literal, NamedTuple, Unpack

import numpy as np

from fastsum._util.arguments import whole_number
from fastsum._util.arrays import Floats, Int64s
from fastsum._util.errors import InputError
from fastsum._util.wording import counted, readable, span
from fastsum.api.narrowing import Narrowing, narrow
from fastsum.corpus.corpus import Corpus
from fastsum.corpus.operators import check_retweet_counts
from fastsum.corpus.query import LONGEST_QUERY, parse, sought_text
from fastsum.corpus.ranking import Key, Likeness, as_cosines, column_key, first_posts
from fastsum.corpus.scope import Scope
from fastsum.corpus.shard import has_value
from fastsum.io import Tweets
from fastsum.io.schema import no_times
from fastsum.results.hits import Hits, OpenMatches

_ORDERS = ("relevance", "time", "retweets")
_LONGEST_IN_TITLE = 60


class _Listed(NamedTuple):
    rows: Int64s
    adjective: str  # what a title calls these posts
    scores: Floats | None = None


def _column_key(corpus: Corpus, sort: str) -> Key:
    """Return the key that sorts by time or by retweets, and refuse posts that lack it."""
    if sort == "retweets":
        check_retweet_counts(corpus)
        return partial(column_key, "retweets")
    corpus.check_times()
    if len(corpus) and not has_value(corpus.shards, "created_at"):
        raise no_times("sort='time'")
    return partial(column_key, "created_at")


def _most_relevant(scope: Scope, likeness: Likeness, k: int) -> _Listed:
    rows, keys = first_posts(scope, likeness, k)
    return _Listed(rows, "most relevant", scores=as_cosines(keys))


def _sorted_by_column(scope: Scope, sort: str, k: int) -> _Listed:
    rows, _ = first_posts(scope, _column_key(scope.corpus, sort), k)
    return _Listed(rows, "newest" if sort == "time" else "most retweeted")


def _first_matches(scope: Scope, about: str | None, sort: str | None, k: int) -> _Listed:
    """Return the first `k` posts. Without `sort` they go by relevance, or failing that by time, or else by row."""
    if sort in ("time", "retweets"):
        return _sorted_by_column(scope, sort, k)
    words = "" if about is None else sought_text(parse(about))
    if sort and not words:
        raise InputError("sort='relevance' needs words to go by: give some in about, or a text in like")
    if words and k:
        likeness = Likeness.of(scope.corpus, words)
        if sort or not likeness.is_empty():
            return _most_relevant(scope, likeness, k)
    try:
        by_time = _column_key(scope.corpus, "time")
    except InputError:
        return _Listed(scope.rows_at(np.arange(min(k, len(scope)))), "first")
    return _Listed(first_posts(scope, by_time, k).rows, "newest")


def _most_similar(scope: Scope, like: str, sort: str | None, k: int) -> _Listed:
    """Return the `k` posts that are most like a text, if so many share a word with it, in the order of `sort`."""
    rows, keys = first_posts(scope, Likeness.of(scope.corpus, like), k)
    cosines = dict(zip(rows.tolist(), as_cosines(keys).tolist(), strict=True))
    rows = rows[keys > 0]
    if sort in ("time", "retweets"):
        rows = _sorted_by_column(Scope(scope.corpus, np.sort(rows)), sort, k).rows
    scores = np.array([cosines[row] for row in rows.tolist()], np.float64)
    return _Listed(rows, f'most like "{readable(like, _LONGEST_IN_TITLE)}"', scores=scores)


def _check(sort: object, like: object) -> None:
    if sort is not None and sort not in _ORDERS:
        raise InputError(f"sort must be one of {', '.join(_ORDERS)}, not {sort!r:.100}")
    if like is not None and not (isinstance(like, str) and like.strip()):
        raise InputError(f"like must be some text, not {like!r:.100}")
    if isinstance(like, str) and len(like) > LONGEST_QUERY:
        raise InputError(f"like has {len(like):,} characters, and the limit is {LONGEST_QUERY:,}")


def search(
    tweets: Tweets,
    *,
    like: str | None = None,
    sort: Literal["relevance", "time", "retweets"] | None = None,
    k: int = 10,
    **options: Unpack[Narrowing],
) -> Hits:
    """Count the posts that meet some conditions, and list the first `k`.

    Args:
        tweets: Posts in any form that `summarize` takes.
        like: A text. The `k` posts that are most like it are listed, of those that meet the conditions.
        sort: "relevance", "time" for the newest first, or "retweets". The default is relevance if there are words to
            go by, and otherwise time.
        k: How many posts to list. With 0, they are only counted.

    Other keywords, such as `about`, narrow and read the posts, as for `summarize`.
    """
    _check(sort, like)
    k = whole_number("k", k, least=0)
    scope = narrow(tweets, **options)
    corpus = scope.corpus
    notes = list(scope.notes) if len(scope) else [*scope.notes, scope.none_found()]
    title = counted(len(scope), "post") + scope.description + span(scope.since, scope.until)

    if like is None:
        listed = _first_matches(scope, options.get("about"), sort, k)
        matches = scope
    else:
        listed = _most_similar(scope, like, sort, k)
        matches = Scope(corpus, np.sort(listed.rows))
        if len(listed.rows) < min(k, len(scope)):
            notes.append(f"{counted(len(listed.rows), 'post')} with a word of this text, stop words aside.")

    searched = partial(
        narrow, corpus, where=options.get("where"), since=options.get("since"), until=options.get("until")
    )
    return Hits(
        total=len(scope),
        rows=listed.rows,
        scores=listed.scores,
        _posts=corpus.take(listed.rows),
        _matches=OpenMatches(matches, searched),
        _origin=corpus.origin,
        _zone=corpus.timezone,
        title=f"{title}: the {len(listed.rows):,} {listed.adjective}" if len(listed.rows) else title,
        notes=notes,
    )
