"""An even sample of a stream's past, which thins with age. Focus posts are chosen for being typical; these are not."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from fastsum._util.arrays import Array, Bools, Floats, Int64s
from fastsum._util.saved import State
from fastsum.corpus.notice_log import NoticeLog
from fastsum.io.schema import FULL_SCHEMA
from fastsum.stream.post_store import filter_posts

SAMPLED = np.dtype(
    [
        ("row", np.int64),
        ("time", np.int64),
        ("weight", np.float64),
        ("count", np.float64),  # how many posts it stands for
    ]
)
UNEVEN = -1
"""The level of a stratum whose posts stand for different numbers of others. It is never thinned."""
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def _priorities(rows: Int64s) -> Floats:
    """Return a number from 0 to 1 for each row, spread evenly over any run of rows and in step with no period."""
    return (rows.astype(np.uint64) * _GOLDEN) / 2.0**64


class Stratum(NamedTuple):
    """One post in 2^level of a stretch of the stream: those of lowest priority."""

    level: int
    records: Array  # of SAMPLED
    posts: pa.Table

    def only(self, keep: Bools) -> "Stratum":
        return Stratum(self.level, self.records.compress(keep), filter_posts(self.posts, keep))

    def halved(self) -> "Stratum":
        level = self.level + 1
        half = self.only(_priorities(self.records["row"]) < 0.5**level)
        half.records["count"] *= 2
        return half._replace(level=level)


def _joined(strata: list[Stratum]) -> Stratum:
    """Return the posts of several strata as one, at the level of the first."""
    records = np.concatenate([np.empty(0, SAMPLED), *(stratum.records for stratum in strata)])
    posts = pa.concat_tables([FULL_SCHEMA.empty_table(), *(stratum.posts for stratum in strata)])
    return Stratum(strata[0].level if strata else 0, records, posts)


class ThinningSample:
    """Strata of about equal size, oldest first. Of three at one level, the older two are halved and become one.

    So there are at most two strata for each doubling of the stream's length.
    """

    def __init__(self, *strata: Stratum) -> None:
        self.strata = list(strata)

    def add(self, stretch: Stratum) -> None:
        """Take in all the posts of the next stretch, given as level 0."""
        strata = self.strata
        strata.append(stretch.halved())
        changed = len(strata) - 1
        while changed >= 2 and strata[changed - 2].level == strata[changed].level:
            older_two = slice(changed - 2, changed)
            strata[older_two] = [_joined(strata[older_two]).halved()]
            changed -= 2

    def withdrawn_by(self, notices: NoticeLog) -> pa.Table:
        """Return the posts that these notices would drop."""
        everything = _joined(self.strata)
        return everything.posts.filter(notices.withdraws(everything.posts, everything.records["row"]))

    def withdraw(self, notices: NoticeLog) -> None:
        """Drop the posts that these notices withdraw."""
        everything = _joined(self.strata)  # so that the notices' ids are hashed only once
        is_withdrawn = notices.withdraws(everything.posts, everything.records["row"])
        start = 0
        for number, stratum in enumerate(self.strata):
            stop = start + len(stratum.posts)
            if is_withdrawn[start:stop].any():
                self.strata[number] = stratum.only(~is_withdrawn[start:stop])
            start = stop

    def state(self) -> State:
        everything = _joined(self.strata)
        return {
            "records": everything.records,
            "posts": everything.posts,
            "levels": np.array([stratum.level for stratum in self.strata], np.int64),
            "sizes": np.array([len(stratum.posts) for stratum in self.strata], np.int64),
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        strata = []
        start = 0
        for level, size in zip(state["levels"].tolist(), state["sizes"].tolist(), strict=True):
            strata.append(Stratum(level, state["records"][start : start + size], state["posts"].slice(start, size)))
            start += size
        return cls(*strata)


def draw(strata: list[Stratum], since: int, until: int, size_for: Callable[[float], int]) -> Stratum:
    """Return about `size_for(n)` of the posts with since <= time < until, or all if they are fewer.

    n is the number of posts that the strata stand for in that range.
    """
    insides = []
    total = 0.0
    for stratum in strata:
        times = stratum.records["time"]
        insides.append((times >= since) & (times < until))
        total += float(stratum.records["count"][insides[-1]].sum())
    one_in = max(1.0, total / size_for(total))

    drawn = []
    for stratum, inside in zip(strata, insides, strict=True):
        if inside.any():
            # An even stratum has only low priorities left, so the same limit thins it to the same rate.
            limits = stratum.records["count"] if stratum.level == UNEVEN else 1
            drawn.append(stratum.only(inside & (_priorities(stratum.records["row"]) * one_in < limits)))
    sample = _joined(drawn)
    sample.records["count"] = np.maximum(sample.records["count"], one_in)
    return sample._replace(posts=sample.posts.combine_chunks())
