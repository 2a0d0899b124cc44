"""The story detector: it takes posts in time order, and returns the bursts that they settle at any window size."""

from functools import partial
from typing import Self

import numpy as np
import pyarrow as pa

from fastsum._util.arrays import Array, Int32s, Int64s
from fastsum._util.parallel import map_ranges, thread_map
from fastsum._util.saved import State, saved_array, within
from fastsum.corpus.hashing import hash_strings
from fastsum.events import level_state
from fastsum.events.burst_records import Bursts, join_records
from fastsum.events.describe import new_workspace
from fastsum.events.level import NEVER, Arrivals, new_level
from fastsum.events.rules import StoryRules
from fastsum.events.span import WordFacts
from fastsum.events.volumes import ORIGIN
from fastsum.events.watch import END, PACE_POSTS, watch_posts
from fastsum.events.weights import TALLIES, TALLY, DetectorPosts, hash_first_words, no_posts, weigh_posts
from fastsum.text.figures import are_figures

_POSTS_PER_TASK = 1 << 13  # no more than these are left to one thread, as sharing them out would not pay
_NO_WORDS = WordFacts(np.zeros(0, np.int64), np.zeros(0, np.bool_))


def _grown(array: Array, length: int) -> Array:
    """Return a copy with zeros up to this length. Zeros that are never written cost no memory."""
    grown = np.zeros((length, *array.shape[1:]), array.dtype)
    grown[: len(array)] = array
    return grown


def _in_settled_order(found: list[Array], vocabulary: pa.Array) -> Bursts | None:
    if not any(map(len, found)):
        return None
    records = join_records(found)
    return Bursts.named(records.take(np.argsort(records["settled"], kind="stable")), vocabulary)


class Detector:
    """The bursts do not depend on how the posts are split into calls, nor on how their words are numbered."""

    def __init__(self, sizes: tuple[int, ...], rules: StoryRules, *, is_sorted: bool = False) -> None:
        """With `is_sorted`, no time is taken for a stray."""
        self.rules = rules
        self.levels = [new_level(size, rules) for size in sizes]
        self._is_sorted = is_sorted
        self._workspaces = [new_workspace(level) for level in self.levels]
        self._tallies = np.zeros((2, TALLIES), TALLY)
        self._latest_times = np.full(PACE_POSTS, NEVER)
        self._facts = _NO_WORDS
        self._known_words = 0

    def update(self, posts: DetectorPosts, vocabulary: pa.Array) -> Bursts | None:
        """Return the bursts that these posts settle, in that order, if there are any. The vocabulary only grows."""
        self._learn(vocabulary)
        arrivals = self._weigh(posts)
        map_levels = thread_map if len(posts.times) > _POSTS_PER_TASK else map
        found = []
        for records in map_levels(partial(self._watch, arrivals), range(len(self.levels))):
            found += records
        return _in_settled_order(found, vocabulary)

    def finish(self, vocabulary: pa.Array) -> Bursts | None:
        """Settle the last windows on the posts that they have, as there will be no more."""
        arrivals = self._weigh(no_posts())
        found = []
        for number, level in enumerate(self.levels):
            watch_posts(level, self._facts, self._workspaces[number], self.rules, arrivals, END)
            found.append(self._take_found(number))
        return _in_settled_order(found, vocabulary)

    def _learn(self, vocabulary: pa.Array) -> None:
        """Work out the facts of the words that are new."""
        if len(vocabulary) <= self._known_words:
            return
        self._make_room(len(vocabulary))
        new = slice(self._known_words, len(vocabulary))
        self._facts.hashes[new] = hash_strings(vocabulary[new])
        self._facts.is_figure[new] = are_figures(vocabulary[new])
        self._known_words = len(vocabulary)

    def _make_room(self, word_count: int) -> None:
        room = len(self._facts.hashes)
        if word_count > room:
            room = word_count + word_count // 2
            self._facts = WordFacts(_grown(self._facts.hashes, room), _grown(self._facts.is_figure, room))
            self._workspaces = [work._replace(word_scores=np.zeros(room, np.float32)) for work in self._workspaces]
        for number, level in enumerate(self.levels):
            if len(level.counts) < room:
                self.levels[number] = level._replace(counts=_grown(level.counts, room))

    def _weigh(self, posts: DetectorPosts) -> Arrivals:
        count = len(posts.times)
        first_words = np.empty(count, np.int64)
        map_ranges(
            partial(hash_first_words, posts.tokens, self._facts.hashes, first_words=first_words), count, _POSTS_PER_TASK
        )
        weights = np.empty(count, np.int64)
        volumes = np.empty(count + 1, np.int64)
        weigh_posts(posts, first_words, self._tallies, weights, volumes)

        clock_times = np.concatenate([self._latest_times, np.maximum(posts.times - ORIGIN, NEVER)])
        self._latest_times = clock_times[-PACE_POSTS:].copy()
        return Arrivals(posts, clock_times, weights, volumes, self._is_sorted)

    def _watch(self, arrivals: Arrivals, number: int) -> list[Array]:
        """Run some posts through one level, and return the records of the bursts that they settle."""
        found = []
        done = 0
        while done < len(arrivals.weights):
            done = watch_posts(self.levels[number], self._facts, self._workspaces[number], self.rules, arrivals, done)
            found.append(self._take_found(number))
        return found

    def _take_found(self, number: int) -> Array:
        """Empty a level's workspace, and return the records that it held."""
        work = self._workspaces[number]
        records = work.bursts.take(np.arange(work.found[0]))
        work.found[0] = 0
        return records

    def renumber(self, numbers: Int32s) -> None:
        """Give each word its new number, or forget it for -1."""
        self.levels = [level_state.renumbered(level, numbers, self.rules) for level in self.levels]
        self._facts = _NO_WORDS
        self._known_words = 0

    def possible_headlines(self) -> Int64s:
        """Return the rows that a burst may yet name."""
        return np.concatenate([level_state.sampled_rows(level) for level in self.levels])

    def skip_opening(self) -> None:
        """Look for no opening burst, as the stream's first posts came before this detector's."""
        for level in self.levels:
            level.clock["opened"] = 1

    def state(self) -> State:
        state: State = {}
        for number, level in enumerate(self.levels):
            for name, array in level_state.arrays(level).items():
                state[f"{name}_{number}"] = array
        return {**state, "tallies": self._tallies.copy(), "witnesses": self._latest_times.copy()}

    @classmethod
    def from_state(cls, state: State, sizes: tuple[int, ...], word_count: int, rules: StoryRules) -> Self:
        """Return the detector that was saved. Arrays that disagree raise `ValueError`."""
        detector = cls(sizes, rules)
        for number, size in enumerate(sizes):
            stored = {name: state[f"{name}_{number}"] for name in level_state.NAMES}
            detector.levels[number] = level_state.restored(stored, size, word_count, rules)
        detector._tallies = saved_array(state, "tallies", TALLY, 2, TALLIES).copy()
        detector._latest_times = saved_array(state, "witnesses", np.int64, PACE_POSTS).copy()
        within(detector._tallies["count"], 0, 1 << 30, "tallies")
        within(detector._latest_times, NEVER, -NEVER, "witnesses")
        return detector
