"""Measures that need no model of their own: topic divergence, hashtag accuracy, and a timeline's F-score."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize, sparse, special

from fastsum._util.arguments import aware
from fastsum._util.arrays import Floats
from fastsum._util.errors import InputError

TOP_WORDS = 20
TOP_TOPICS = 5


class Score(NamedTuple):
    precision: float
    recall: float
    f: float


def _top_words(topics: Floats) -> Floats:
    tops = np.zeros(topics.shape)
    np.put_along_axis(tops, np.argsort(-topics, kind="stable")[:, :TOP_WORDS], 1, axis=1)
    return tops * (topics > 0)


def topic_divergence(topics: ArrayLike, others: ArrayLike) -> Floats:
    """The Jensen-Shannon divergence, from 0 to 1 bit, of each topic from its match among the others.

    Both are topics × words, over the same words. The matching is one to one, and has the greatest total Jaccard
    similarity of the topics' 20 top words.
    """
    ours = np.asarray(topics, np.float64)
    theirs = np.asarray(others, np.float64)
    if ours.ndim != 2 or ours.shape != theirs.shape:
        raise InputError(f"both models must be topics × words, of one shape, not {ours.shape} and {theirs.shape}")
    both = np.concatenate([ours, theirs])
    if not (np.isfinite(both).all() and (both >= 0).all() and both.any(axis=1).all()):
        raise InputError("each topic needs word weights that are finite, not negative and not all 0")
    our_tops = _top_words(ours)
    their_tops = _top_words(theirs)
    shared = our_tops @ their_tops.T
    jaccard = shared / (our_tops.sum(axis=1)[:, None] + their_tops.sum(axis=1) - shared)
    matches = optimize.linear_sum_assignment(jaccard, maximize=True)[1]
    p, q = (model / model.sum(axis=1, keepdims=True) for model in (ours, theirs[matches]))
    middle = (p + q) / 2
    divergences: Floats = (special.rel_entr(p, middle) + special.rel_entr(q, middle)).sum(axis=1) / np.log(4)
    return divergences


def hashtag_accuracy(hashtags: ArrayLike, topics: ArrayLike) -> Floats:
    """For each hashtag, in sorted order, the share of its posts that are in its 5 most frequent topics.

    The arguments have each post's hashtag and its most probable topic.
    """
    rows, columns = (np.unique(np.asarray(labels), return_inverse=True)[1] for labels in (hashtags, topics))
    if rows.ndim != 1 or rows.shape != columns.shape or not len(rows):
        raise InputError(f"give a hashtag and a topic for each post, not {rows.size} and {columns.size}")
    counts = np.sort(sparse.coo_array((np.ones(len(rows)), (rows, columns))).toarray())
    accuracies: Floats = counts[:, -TOP_TOPICS:].sum(axis=1) / counts.sum(axis=1)
    return accuracies


def _sorted_times(times: Iterable[datetime | str]) -> list[datetime]:
    try:
        return sorted(map(aware, times))
    except ValueError as error:
        raise InputError(f"an event's time must be a datetime or a text such as 2020-03-23T20:30: {error}") from None


def timeline_score(
    found: Iterable[datetime | str], reference: Iterable[datetime | str], *, within: timedelta = timedelta(minutes=2)
) -> Score:
    """Match the times of events one to one, as many as can be, where they are at most `within` apart.

    A time without a zone is UTC. `found` may be `timeline.to_arrow()["time"]`.
    """
    if not isinstance(within, timedelta) or within < timedelta(0):
        raise InputError(f"within must be a timedelta that is not negative, not {within!r}")
    ours = _sorted_times(found)
    theirs = _sorted_times(reference)
    if not theirs:
        raise InputError("the reference timeline is empty: give the time of at least one event")
    hits = passed = 0
    for time in ours:
        while passed < len(theirs) and time - theirs[passed] > within:
            passed += 1
        if passed < len(theirs) and theirs[passed] - time <= within:
            hits += 1
            passed += 1
    return Score(hits / max(1, len(ours)), hits / len(theirs), 2 * hits / (len(ours) + len(theirs)))
