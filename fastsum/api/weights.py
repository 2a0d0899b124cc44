"""The `weights=` of a call, and the social scores behind `weights="social"`."""

import logging
from collections.abc import Callable
from typing import Unpack

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from fastsum._util.arguments import weight_array
from fastsum._util.arrays import Floats
from fastsum._util.errors import InputError
from fastsum.api.reading import open_posts
from fastsum.corpus.scope import Scope
from fastsum.io import Posts, ReadOptions, Tweets
from fastsum.io.columns import is_text
from fastsum.io.values import as_counts, stated
from fastsum.methods.social import ETA, GAMMA, PHI, fill_with_median, social_weights


def column_numbers(posts: Posts | Scope, name: str) -> Floats:
    """Return a column as floats, with NaN for null."""
    column = posts.column(name)
    try:
        column = (stated(column) if is_text(column.type) else column).cast(pa.float64(), safe=False)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        column, unread = as_counts(column)
        if unread is not None:
            raise InputError(
                f"the column {name!r} cannot give weights: it needs numbers, and has {unread[:60]!r}"
            ) from None
    return np.asarray(column.cast(pa.float64(), safe=False), np.float64)


def social_scores(
    tweets: Tweets, *, eta: float = ETA, phi: float = PHI, gamma: float = GAMMA, **options: Unpack[ReadOptions]
) -> Floats:
    """Return each post's CrowdExp score times its retweet score: `weights="social"`, with your own parameters."""
    source = open_posts(tweets, **options)
    followers, retweets = (column_numbers(source, name) for name in ("followers", "retweets"))
    return social_weights(followers, retweets, logging.getLogger("fastsum").warning, eta=eta, phi=phi, gamma=gamma)


def post_weights(weights: str | ArrayLike | None, scope: Scope, note: Callable[[str], object]) -> Floats | None:
    """Return a weight for each post in the scope. A null in a column takes the column's median."""
    if weights is None:
        return None
    if not isinstance(weights, str):
        values = weight_array("weights", weights, len(scope.corpus), "post")
        return values if scope.rows is None else values[scope.rows]
    if weights == "social":
        return social_weights(column_numbers(scope, "followers"), column_numbers(scope, "retweets"), note)
    values = column_numbers(scope, weights)
    if len(values) and np.isnan(values).all():
        raise InputError(f"the column {weights!r} cannot give weights, because it is empty")
    return weight_array(f"the column {weights!r}", fill_with_median(values), len(values), "post")
