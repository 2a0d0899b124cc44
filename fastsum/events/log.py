"""The volumes and the stories of a stream, found as its posts arrive and kept in bounded memory."""

from dataclasses import replace
from typing import Self
from weakref import WeakSet

import numpy as np
import pyarrow as pa

from fastsum._util.arrays import Bools, Int64s
from fastsum._util.saved import require, saved_array
from fastsum.corpus.hashing import hash_strings
from fastsum.corpus.live_vocabulary import Batch, State
from fastsum.events.detector import Detector
from fastsum.events.migration import inherit_events
from fastsum.events.recent import RecentPosts
from fastsum.events.rules import RULES, StoryRules
from fastsum.events.stories import INHERITED, Stories
from fastsum.events.ticker import Ticker
from fastsum.events.volumes import SIZES, Volumes
from fastsum.events.weights import SHORTEST_COPY, frozen_posts
from fastsum.io.schema import with_columns
from fastsum.io.values import retweeted_accounts

MOST_WINDOWS = 1 << 15
_NEWEST, _STRONGEST = 64, 32  # a log keeps one story of each kind for so many windows


def _retweets(batch: Batch) -> Bools:
    """Where the posts do not say, only the texts of those few for which it matters are looked at."""
    matters = np.diff(batch.tokens.indptr) < SHORTEST_COPY
    retweets = np.zeros(len(matters), np.bool_)
    if matters.any():
        posts = with_columns(batch.posts, ["text", "retweeted"]).filter(matters)
        retweets[matters] = retweeted_accounts(posts).is_valid()
    return retweets


class EventLog:
    """For each window size: the newest `most` windows' volumes, its newest stories, and its most important ones."""

    def __init__(self, sizes: tuple[int, ...] = SIZES, most: int = MOST_WINDOWS, rules: StoryRules = RULES) -> None:
        self.sizes, self.rules, self._most = sizes, rules, most
        self.volumes, self.posts = Volumes(sizes, most), RecentPosts()
        self.ticker = Ticker(rules, sizes[0])
        """The one that was last listened to, which is saved."""
        self._earlier_tickers = WeakSet[Ticker]()
        self._detector, self._found = Detector(sizes, rules), list[Stories]()

    def update(self, batch: Batch) -> None:
        """Take in a vocabulary's next batch."""
        if batch.renumbered is not None:
            self._detector.renumber(batch.renumbered)
        self.volumes.add(batch.times)
        self.posts.add(batch.posts, batch.rows)
        facts = batch.times, batch.rows, hash_strings(batch.posts["user"].combine_chunks()), _retweets(batch)
        if (found := self._detector.update(frozen_posts(batch.tokens, batch.matrix, *facts), batch.words)) is not None:
            self._found.append(found)
            for ticker in self._tickers():
                ticker.offer(found)
        self._tidy()

    def listen(self, size: int | None, threshold: float) -> Ticker:
        """A new ticker, which goes on where the last one stands. The earlier ones go on too, while they are in use."""
        self._earlier_tickers.add(self.ticker)
        self.ticker = replace(self.ticker, size=size, threshold=threshold)
        return self.ticker

    def _tickers(self) -> list[Ticker]:
        return [self.ticker, *self._earlier_tickers]

    def forget(self, ids: pa.Array, before: Int64s) -> None:
        """Never quote or save the posts with each id whose rows are below its `before`, which rises."""
        self.posts.forget(ids, before)
        self._tidy()

    def _tidy(self) -> None:
        if self.posts.is_full():
            self.posts.keep(self._needed_rows())

    def _needed_rows(self) -> Int64s:
        untold = (ticker.untold.rows() for ticker in self._tickers())
        return np.concatenate([self._detector.possible_headlines(), self.stories().rows(), *untold])

    def stories(self) -> Stories:
        """In the order in which they settled. One that is dropped could never qualify again."""
        stories = Stories.joined(self._found)
        kept = stories.records["stride"] == INHERITED
        for size in self.sizes:
            own = np.flatnonzero((stories.records["size"] == size) & ~kept)
            strongest = np.argsort(-stories.records["importance"][own], kind="stable")[: self._most // _STRONGEST]
            kept[own[strongest]] = kept[own[::-1][: self._most // _NEWEST]] = True
        self._found = [stories if kept.all() else stories.only(kept)]
        return self._found[0]

    def passed(self, size: int) -> int:
        """How many posts were too far out of time order to count toward stories of this size."""
        return int(self._detector.levels[self.sizes.index(size)].clock["passed"][0])

    def state(self) -> State:
        return {
            **self._detector.state(),
            **self.volumes.state(),
            **self.stories().state("stories"),
            **self.ticker.untold.state("untold"),
            **self.ticker.told.state("told"),
            **self.posts.state(self._needed_rows()),
            "sizes": np.array(self.sizes),
            "most": np.array([self._most]),
        }

    @classmethod
    def from_state(cls, state: State, words: int, version: int = 3, rules: StoryRules = RULES) -> Self:
        """Arrays that disagree raise `ValueError`, and missing ones `KeyError`."""
        sizes = saved_array(state, "level_size" if version == 1 else "sizes", np.int64)
        most = int(saved_array(state, "most", np.int64, 1)[0])
        require(len(sizes) and np.isin(sizes, SIZES).all() and (np.diff(sizes) > 0).all() and most > 0, "sizes")
        self = cls(tuple(sizes.tolist()), most, rules)
        self.volumes.restore(state)
        if version == 1:
            state = inherit_events(state, rules)
            self._detector.skip_opening()
        else:
            self._detector.restore(state, words)
            self.ticker.untold, self.ticker.told = (Stories.from_state(state, name) for name in ("untold", "told"))
        self._found = [Stories.from_state(state, "stories")]
        require(np.isin(self._found[0].records["size"], sizes), "stories")
        self.posts.restore(state)
        return self
