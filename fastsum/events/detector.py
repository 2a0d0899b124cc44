"""The story detector: it takes posts in time order, and returns the stories that they settle at any window size."""

from functools import partial

import numpy as np
import pyarrow as pa

from fastsum._util.arrays import Array, Int32s, Int64s
from fastsum._util.parallel import map_ranges, thread_map
from fastsum._util.saved import saved_array, within
from fastsum.corpus.hashing import hash_strings
from fastsum.corpus.live_vocabulary import LONGEST_BATCH, State
from fastsum.events import level_state
from fastsum.events.describe import STORY, new_desk
from fastsum.events.level import NEVER, Arrivals, new_level
from fastsum.events.rules import StoryRules
from fastsum.events.span import Lexicon
from fastsum.events.stories import Stories
from fastsum.events.volumes import ORIGIN
from fastsum.events.watch import EARLIER, END, watch_posts
from fastsum.events.weights import NO_POSTS, TALLIES, TALLY, Posts, hash_openings, weigh_posts
from fastsum.text.tokenizer import string_buffers

_ZERO, _NINE = b"09"
_NO_WORDS = Lexicon(np.zeros(0, np.int64), np.zeros(0, np.bool_))


def _grown(array: Array, length: int) -> Array:
    """Zeros that are never written cost no memory."""
    grown = np.zeros((length, *array.shape[1:]), array.dtype)
    grown[: len(array)] = array
    return grown


class Detector:
    """The stories do not depend on how the posts are split into calls, nor on how their words are numbered."""

    def __init__(self, sizes: tuple[int, ...], rules: StoryRules, *, is_sorted: bool = False) -> None:
        """With `is_sorted`, no time is taken for a stray."""
        self.rules, self._is_sorted = rules, is_sorted
        self.levels = [new_level(size, rules) for size in sizes]
        self._desks = [new_desk(rules, level.words.shape[1]) for level in self.levels]
        self._tallies = np.zeros((2, TALLIES), TALLY)
        self._witnesses = np.full(EARLIER, NEVER)
        self._lexicon, self._known = _NO_WORDS, 0

    def _make_room(self, words: int) -> None:
        if words > len(self._lexicon.hashes):
            room = words + words // 2
            self._lexicon = Lexicon(_grown(self._lexicon.hashes, room), _grown(self._lexicon.is_figure, room))
            self._desks = [desk._replace(own=np.zeros(room, np.float32)) for desk in self._desks]
        for at, level in enumerate(self.levels):
            if len(level.counts) < len(self._lexicon.hashes):
                self.levels[at] = level._replace(counts=_grown(level.counts, len(self._lexicon.hashes)))

    def _learn(self, vocabulary: pa.Array) -> None:
        if len(vocabulary) > self._known:
            self._make_room(len(vocabulary))
            new, words = slice(self._known, len(vocabulary)), vocabulary[self._known :]
            offsets, data = string_buffers(words)
            firsts = data.take(offsets[:-1], mode="clip")
            self._lexicon.hashes[new] = hash_strings(words)
            self._lexicon.is_figure[new] = (firsts >= _ZERO) & (firsts <= _NINE)
            self._known = len(vocabulary)

    def update(self, posts: Posts, vocabulary: pa.Array) -> Stories | None:
        """Return the stories that these posts settle, in that order, if there are any. The vocabulary only grows."""
        self._learn(vocabulary)
        count = len(posts.times)
        times = np.concatenate([self._witnesses, np.maximum(posts.times - ORIGIN, NEVER)])
        self._witnesses = times[count:].copy()
        arrivals = Arrivals(posts, times, np.empty(count, np.int64), np.empty(count + 1, np.int64), self._is_sorted)
        keys = partial(hash_openings, posts.tokens, self._lexicon.hashes, keys=arrivals.weights)
        map_ranges(keys, count, LONGEST_BATCH)
        weigh_posts(posts, self._tallies, arrivals.weights, arrivals.volumes)

        def watch(at: int) -> list[Array]:
            found, done = [], 0
            while done < count:
                done = watch_posts(self.levels[at], self._lexicon, self._desks[at], self.rules, arrivals, done)
                found += self._clear_desk(at)
            return found

        levels = (thread_map if count > LONGEST_BATCH else map)(watch, range(len(self.levels)))
        return self._in_order([records for found in levels for records in found], vocabulary)

    def finish(self, vocabulary: pa.Array) -> Stories | None:
        """Settle the last windows on the posts that they have, as there will be no more."""
        found, none = [], np.empty(0, np.int64)
        arrivals = Arrivals(NO_POSTS, self._witnesses, none, none, self._is_sorted)
        for at, level in enumerate(self.levels):
            watch_posts(level, self._lexicon, self._desks[at], self.rules, arrivals, END)
            found += self._clear_desk(at)
        return self._in_order(found, vocabulary)

    def _clear_desk(self, at: int) -> list[Array]:
        desk = self._desks[at]
        count, desk.found[0] = desk.found[0], 0
        return [desk.stories[:count].copy()] if count else []

    @staticmethod
    def _in_order(found: list[Array], vocabulary: pa.Array) -> Stories | None:
        if not found:
            return None
        records = np.concatenate(found, dtype=STORY)
        return Stories.named(records[np.argsort(records["settled"], kind="stable")], vocabulary)

    def renumber(self, numbers: Int32s) -> None:
        """Give each word its new number, or forget it for -1."""
        self.levels = [level_state.renumbered(level, numbers, self.rules) for level in self.levels]
        self._lexicon, self._known = _NO_WORDS, 0

    def possible_headlines(self) -> Int64s:
        """The rows that a story may yet name."""
        return np.concatenate([level_state.sampled_rows(level) for level in self.levels])

    def state(self) -> State:
        levels = {
            f"{name}_{at}": array
            for at, level in enumerate(self.levels)
            for name, array in level_state.arrays(level).items()
        }
        return {**levels, "tallies": self._tallies.copy(), "witnesses": self._witnesses.copy()}

    def restore(self, state: State, words: int) -> None:
        """Arrays that disagree raise `ValueError`."""
        for at, level in enumerate(self.levels):
            own = {name: state[f"{name}_{at}"] for name in level_state.arrays(level)}
            self.levels[at] = level_state.restored(level, own, words, self.rules)
        self._tallies = saved_array(state, "tallies", TALLY, *self._tallies.shape).copy()
        self._witnesses = saved_array(state, "witnesses", np.int64, len(self._witnesses)).copy()
        within(self._tallies["count"], 0, 1 << 30, "tallies")
        within(self._witnesses, NEVER, -NEVER, "witnesses")

    def skip_opening(self) -> None:
        """For a stream whose first posts came before this detector's."""
        for level in self.levels:
            level.clock["opened"] = 1
