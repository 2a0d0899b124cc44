"""The volumes and the bursts of a stream, found as its posts arrive and kept in bounded memory."""

from dataclasses import replace
from typing import Self
from weakref import WeakSet

import numpy as np
import pyarrow as pa

from fastsum._util.arrays import Bools, Int64s
from fastsum._util.saved import State, require, saved_array
from fastsum.corpus.hashing import hash_strings
from fastsum.corpus.live_vocabulary import TokenBatch
from fastsum.events.burst_records import Bursts, are_inherited
from fastsum.events.detector import Detector
from fastsum.events.migration import inherit_events
from fastsum.events.recent import RecentPosts
from fastsum.events.rules import RULES, StoryRules
from fastsum.events.ticker import Ticker
from fastsum.events.volumes import SIZES, Volumes
from fastsum.events.weights import SHORTEST_COPY, DetectorPosts, frozen_posts
from fastsum.io.schema import with_columns
from fastsum.io.values import retweeted_accounts

_MAX_WINDOWS = 1 << 15
_WINDOWS_PER_NEWEST_BURST = 64
_WINDOWS_PER_STRONGEST_BURST = 32


def _short_retweets(batch: TokenBatch) -> Bools:
    """Return which posts are short retweets. A longer copy is known by its words, so its text is not read."""
    is_short = np.diff(batch.tokens.indptr) < SHORTEST_COPY
    is_retweet = np.zeros(len(is_short), np.bool_)
    if is_short.any():
        posts = with_columns(batch.posts, ["text", "retweeted"]).filter(is_short)
        is_retweet[is_short] = retweeted_accounts(posts).is_valid()
    return is_retweet


def detector_posts(batch: TokenBatch) -> DetectorPosts:
    return frozen_posts(
        batch.tokens,
        batch.matrix,
        times=batch.times,
        rows=batch.rows,
        authors=hash_strings(batch.posts["user"].combine_chunks()),
        retweets=_short_retweets(batch),
    )


class EventLog:
    """For each window size, it keeps the volumes of the newest windows, the newest bursts and the most important."""

    def __init__(
        self, sizes: tuple[int, ...] = SIZES, max_windows: int = _MAX_WINDOWS, rules: StoryRules = RULES
    ) -> None:
        self.sizes = sizes
        self.rules = rules
        self.volumes = Volumes(sizes, max_windows)
        self.posts = RecentPosts()
        self.ticker = Ticker(rules, sizes[0])
        """The one that was last listened to, which is saved."""
        self._earlier_tickers = WeakSet[Ticker]()
        self._max_windows = max_windows
        self._detector = Detector(sizes, rules)
        self._found: list[Bursts] = []

    def update(self, batch: TokenBatch) -> None:
        """Take in a vocabulary's next batch."""
        if batch.renumbered is not None:
            self._detector.renumber(batch.renumbered)
        self.volumes.add(batch.times)
        self.posts.add(batch.posts, batch.rows)
        found = self._detector.update(detector_posts(batch), batch.words)
        if found is not None:
            self._found.append(found)
            for ticker in self._tickers():
                ticker.offer(found)
        self._tidy()

    def listen(self, size: int | None, threshold: float) -> Ticker:
        """Return a new ticker, which goes on where the last one stands. Earlier ones go on too, while they are used."""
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
        """Now and then, let go of the bursts and the posts that are no longer needed."""
        if self.posts.is_full():
            bursts = self.bursts()
            self._found = [bursts]
            self.posts.keep(self._needed_rows(bursts))

    def _needed_rows(self, bursts: Bursts) -> Int64s:
        untold = [ticker.untold.rows() for ticker in self._tickers()]
        return np.concatenate([self._detector.possible_headlines(), bursts.rows(), *untold])

    def bursts(self) -> Bursts:
        """Return the bursts that are kept, in the order in which they settled.

        One that is left out could never qualify again, so it does not matter when the log lets go of it.
        """
        bursts = Bursts.joined(self._found)
        records = bursts.records
        is_inherited = are_inherited(records)
        is_kept = is_inherited.copy()
        for size in self.sizes:
            oldest_first = np.flatnonzero((records["size"] == size) & ~is_inherited)
            newest_first = oldest_first[::-1]
            strongest_first = oldest_first[np.argsort(-records["importance"][oldest_first], kind="stable")]
            is_kept[newest_first[: self._max_windows // _WINDOWS_PER_NEWEST_BURST]] = True
            is_kept[strongest_first[: self._max_windows // _WINDOWS_PER_STRONGEST_BURST]] = True
        return bursts if is_kept.all() else bursts.only(is_kept)

    def passed(self, size: int) -> int:
        """Return how many posts were too far out of time order to count toward bursts of this size."""
        return int(self._detector.levels[self.sizes.index(size)].clock["passed"][0])

    def state(self) -> State:
        bursts = self.bursts()
        return {
            **self._detector.state(),
            **self.volumes.state(),
            **bursts.state("stories"),  # the name under which they have always been stored
            **self.ticker.untold.state("untold"),
            **self.ticker.told.state("told"),
            **self.posts.state(self._needed_rows(bursts)),
            "sizes": np.array(self.sizes),
            "most": np.array([self._max_windows]),
        }

    @classmethod
    def from_state(cls, state: State, words: int, version: int = 3, rules: StoryRules = RULES) -> Self:
        """Return the log that was saved with a vocabulary of so many words.

        Arrays that disagree raise `ValueError`, and missing ones `KeyError`.
        """
        sizes = saved_array(state, "level_size" if version == 1 else "sizes", np.int64)
        max_windows = int(saved_array(state, "most", np.int64, 1)[0])
        require(len(sizes) and np.isin(sizes, SIZES).all() and (np.diff(sizes) > 0).all() and max_windows > 0, "sizes")

        log = cls(tuple(sizes.tolist()), max_windows, rules)
        log.volumes = Volumes.from_state(state, log.sizes, max_windows)
        if version == 1:
            state = inherit_events(state, rules)
            log._detector.skip_opening()
        else:
            log._detector = Detector.from_state(state, log.sizes, words, rules)
            log.ticker.untold = Bursts.from_state(state, "untold")
            log.ticker.told = Bursts.from_state(state, "told")
        bursts = Bursts.from_state(state, "stories")
        require(np.isin(bursts.records["size"], sizes), "stories")
        log._found = [bursts]
        log.posts = RecentPosts.from_state(state)
        return log
