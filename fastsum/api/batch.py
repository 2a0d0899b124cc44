"""`summarize` and `subset`. Both make a `Request`, and they differ in their default method and size."""

from typing import Any, Unpack, overload

from numpy.typing import ArrayLike

from fastsum.api.narrowing import Narrowing, narrow, pop_narrowing, refuse_unknown
from fastsum.api.request import Request, own_topics
from fastsum.corpus.topics_file import Using
from fastsum.io import Tweets
from fastsum.results.summary import Summary
from fastsum.text.stop_words import StopWords

DEFAULT_K = 10
DEFAULT_RATIO = 0.02


class Options(Narrowing, total=False):
    """The keywords that `summarize` and `subset` share, beside those of every verb."""

    words: int | None
    method: str
    weights: str | ArrayLike | None
    stop_words: StopWords
    seed: int
    contrast: bool


class SummaryOptions(Options, total=False):
    using: Using | None


class SubsetOptions(Options, total=False):
    unique: bool
    threshold: float | None
    given: ArrayLike | Tweets | None


@overload
def summarize(tweets: Tweets, k: int | None = ..., *, by: None = ..., **options: Unpack[SummaryOptions]) -> Summary: ...
@overload
def summarize(
    tweets: Tweets, k: int | None = ..., *, by: str, **options: Unpack[SummaryOptions]
) -> dict[Any, Summary]: ...
def summarize(
    tweets: Tweets, k: int | None = None, *, by: str | None = None, **options: Unpack[SummaryOptions]
) -> Summary | dict[Any, Summary]:
    """Give the `k` main subjects (10 by default), each with a post to read, a search, and how many posts that finds.

    Args:
        tweets: A path, a glob, a list of `Path`s or of strings, or an Arrow, pandas, Polars or DuckDB table.
        k: How many lines to give. Single posts make up for too few subjects, but never copies.
        words: A budget in words, instead of `k`.
        method: "digest" by default; see `fastsum.METHODS`.
        weights: "social", a column's name, or a number for each input row. It scales each post's worth as a pick.
        since, until: Use the posts with since <= time < until. A span such as "6h" counts back from the newest.
        by: A column's name, "hashtag", or a period from "hour" to "year": return a dict with a result for each group.
            Periods are in order of time, and other groups have the largest first.
        contrast: Summarize only what these posts say more often than the rest of the input does.
        using: A line for each of your own topics that finds a post, instead of `k` lines. See `topics`.
        stop_words: "auto", a language's code, a list of words, or None.
        seed: For the methods that sample.

    Other keywords are those of `read`.
    """
    rest: dict[str, Any] = {"method": "digest", **options}
    using = own_topics(
        rest.pop("using", None),
        k=k,
        words=rest.get("words"),
        method=rest["method"] != "digest",  # the default is no conflict
        contrast=rest.get("contrast"),
    )
    if k is None and options.get("words") is None:
        k = DEFAULT_K
    return _run(tweets, by, rest, k=k, is_summary=True, using=using)


@overload
def subset(
    tweets: Tweets, ratio: float | None = ..., *, k: int | None = ..., by: None = ..., **options: Unpack[SubsetOptions]
) -> Summary: ...
@overload
def subset(
    tweets: Tweets, ratio: float | None = ..., *, k: int | None = ..., by: str, **options: Unpack[SubsetOptions]
) -> dict[Any, Summary]: ...
def subset(
    tweets: Tweets,
    ratio: float | None = None,
    *,
    k: int | None = None,
    by: str | None = None,
    **options: Unpack[SubsetOptions],
) -> Summary | dict[Any, Summary]:
    """Pick the share `ratio` of the posts (0.02 by default), or `k` of them, that best keeps the topics of the whole.

    The result has exactly that size, or all posts. `method` is "topics" by default; the rest is as for `summarize`.

    Args:
        unique: Pick no post with the template of another pick or of a given post, even if that leaves too few.
        threshold: With `unique`, the part of their words that posts of one template share. The default is 0.5.
        given: Earlier batches, as row numbers or as posts in any form. They count as picked already.
    """
    if ratio is None and k is None and options.get("words") is None:
        ratio = DEFAULT_RATIO
    rest: dict[str, Any] = {"method": "topics", **options}
    subset_only = {name: rest.pop(name) for name in ("unique", "threshold", "given") if name in rest}
    return _run(tweets, by, rest, k=k, ratio=ratio, is_summary=False, **subset_only)


def _run(tweets: Tweets, by: str | None, options: dict[str, Any], **checked: Any) -> Summary | dict[Any, Summary]:
    """Answer a call with the user's `options`, and with those that the verb has `checked` itself."""
    narrowing = pop_narrowing(options)
    refuse_unknown(options, Options)
    request = Request(**checked, **options)
    scope = narrow(tweets, **narrowing)
    return request.answer(scope) if by is None else request.answer_groups(scope, by)
