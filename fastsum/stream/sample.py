"""An even sample of a stream's past, which thins with age. Focus posts are chosen for being typical; these are not."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from fastsum._util.arrays import Array, Bools, Floats, Int64s
from fastsum._util.saved import require, saved_array, saved_table, within
from fastsum.corpus.live_vocabulary import State
from fastsum.io.schema import FIELDS

POSTS = pa.schema(FIELDS)
"""Where `retweeted` is null, the text may still say that the post is a retweet."""
SAMPLED = np.dtype(
    [
        ("row", np.int64),
        ("time", np.int64),
        ("weight", np.float64),
        ("count", np.float64),  # how many posts it stands for
    ]
)
MOST_CHUNKS = 64
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_KEPT_WHOLE = -1  # the level of a block that is never thinned


def draws(rows: Int64s) -> Floats:
    """A number from 0 to 1 for each row: spread evenly over any run of rows, and in step with no period in them."""
    return (rows.astype(np.uint64) * _GOLDEN) / 2.0**64


def take_posts(posts: pa.Table, places: Int64s) -> pa.Table:
    """`take` for rising places, without first copying all the chunks into one."""
    if posts["text"].num_chunks == 1:
        return posts.take(places)
    keep = np.zeros(len(posts), np.bool_)
    keep[places] = True
    posts = posts.filter(keep)
    return posts.combine_chunks() if posts["text"].num_chunks > MOST_CHUNKS else posts


class Block(NamedTuple):
    """One post in 2^level of a stretch of the stream."""

    level: int
    records: Array  # of SAMPLED
    posts: pa.Table

    def only(self, keep: Bools) -> "Block":
        places = np.flatnonzero(keep)
        return Block(self.level, self.records.take(places), take_posts(self.posts, places))

    def halved(self) -> "Block":
        half = self.only(draws(self.records["row"]) < 0.5 ** (self.level + 1))
        half.records["count"] *= 2
        return half._replace(level=self.level + 1)


def joined(blocks: list[Block]) -> Block:
    records = np.concatenate([np.empty(0, SAMPLED), *(block.records for block in blocks)])
    posts = pa.concat_tables([POSTS.empty_table(), *(block.posts for block in blocks)])
    return Block(blocks[0].level if blocks else 0, records, posts)


class Sample:
    """Blocks of about equal size, oldest first. Of three at one level, the older two are halved and become one.

    So there are at most two blocks for each doubling of the stream's length.
    """

    def __init__(self) -> None:
        self.blocks: list[Block] = []

    def add(self, whole: Block) -> None:
        """Take in all the posts of the next stretch, as level 0."""
        blocks, last = self.blocks, len(self.blocks)
        blocks.append(whole.halved())
        while last >= 2 and blocks[last - 2].level == blocks[last].level:
            last -= 2
            blocks[last : last + 2] = [joined(blocks[last : last + 2]).halved()]

    def withdraw(self, is_gone: Callable[[pa.Table, Int64s], Bools]) -> None:
        whole = joined(self.blocks)
        gone = np.split(is_gone(whole.posts, whole.records["row"]), np.cumsum([len(b.posts) for b in self.blocks]))
        self.blocks = [block.only(~own) if own.any() else block for block, own in zip(self.blocks, gone, strict=False)]

    @classmethod
    def of_stand_ins(cls, records: Array, posts: pa.Table) -> Self:
        """Begin with posts that each stand for their own `count` of others, and so cannot be thinned evenly."""
        self = cls()
        self.blocks.append(Block(_KEPT_WHOLE, records, posts))
        return self

    def state(self) -> State:
        whole, levels = joined(self.blocks), np.array([block.level for block in self.blocks], np.int64)
        sizes = np.array([len(block.posts) for block in self.blocks], np.int64)
        return {"records": whole.records, "posts": whole.posts, "levels": levels, "sizes": sizes}

    @classmethod
    def from_state(cls, state: State, arrivals: int) -> Self:
        self, levels = cls(), saved_array(state, "levels", np.int64)
        sizes, posts = saved_array(state, "sizes", np.int64, len(levels)), saved_table(state, "posts", POSTS)
        records = saved_array(state, "records", SAMPLED, len(posts))
        within(levels, _KEPT_WHOLE, 60, "levels")
        within(sizes, 0, len(posts), "sizes")
        require(sizes.sum() == len(posts), "sizes")
        for name, least, most in (("row", 0, arrivals - 1), ("weight", 1e-13, 1e13), ("count", 1, 2.0**60)):
            within(records[name], least, most, "records")
        for level, size, end in zip(levels.tolist(), sizes.tolist(), np.cumsum(sizes).tolist(), strict=True):
            self.blocks.append(Block(level, records[end - size : end], posts.slice(end - size, size)))
        return self


def draw(blocks: list[Block], since: int, until: int, most: Callable[[float], int]) -> Block:
    """About `most(n)` of the posts with since <= time < until, which stand for n, or all if they are fewer."""
    inside = [(block.records["time"] >= since) & (block.records["time"] < until) for block in blocks]
    counts = [block.records["count"][own] for block, own in zip(blocks, inside, strict=True)]
    total = float(sum(own.sum() for own in counts))
    each, drawn = max(1.0, total / most(total)), []
    for block, keep, count in zip(blocks, inside, counts, strict=True):
        if len(count):
            keep[keep] = draws(block.records["row"][keep]) * each < (count if block.level == _KEPT_WHOLE else 1)
            drawn.append(block.only(keep))
    sample = joined(drawn)
    sample.records["count"] = np.maximum(sample.records["count"], each)
    return sample._replace(posts=sample.posts.combine_chunks())
