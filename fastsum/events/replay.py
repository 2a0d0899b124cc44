"""Run the posts of a corpus through the story detector, in time order."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import numpy as np

from fastsum._util.arrays import Array, Int32s, Int64s, distinct, even_rows
from fastsum._util.parallel import thread_count, thread_map, threads
from fastsum._util.progress import report_progress
from fastsum._util.workers import executor
from fastsum.corpus.corpus import Corpus
from fastsum.corpus.counts import count_matrix
from fastsum.corpus.hashing import hash_strings
from fastsum.corpus.live_vocabulary import UNDATED
from fastsum.corpus.scope import Scope
from fastsum.corpus.shard import SHARD_POSTS, Shard
from fastsum.corpus.where import flags
from fastsum.events.counting import Column, TimeCounts, dated
from fastsum.events.detector import Detector
from fastsum.events.rules import RULES, StoryRules
from fastsum.events.stories import Stories
from fastsum.events.volumes import SIZES, Volumes
from fastsum.events.weights import Posts, frozen_posts
from fastsum.text.stop_words import find_stop_words

_VOTERS = 5000
_ALL = 1 << 62
LEAST_STRETCH, _MOST_STRETCHES = 1 << 21, 32  # posts that are sorted at once; each stretch may read all the times
_READERS, _POSTS_A_SHARD = 4, 128  # posts out of order come from every shard, so a step takes several from each


def _authors(users: Column, shard: Shard, rows: Int64s) -> Int64s:
    return hash_strings(users(shard))[rows]


def _having(times: Column, word: int, since: int, until: int, shard: Shard, rows: Int64s) -> list[Array]:
    rows, own = dated(times, shard, rows, since, until)
    indptr, ids = shard.tokens_of(rows)
    hits = np.flatnonzero(ids[indptr[0] : indptr[-1]] == word) + indptr[0]
    found = distinct(np.searchsorted(indptr, hits, "right") - 1)
    return [rows[found] + shard.start, own[found]]


def _by_time(parts: list[list[Array]]) -> list[Array]:
    """Join the shards' rows, times and other facts, and sort them by time and then by row."""
    columns = list(thread_map(np.concatenate, zip(*parts, strict=True)))
    if not (columns[1][1:] < columns[1][:-1]).any():
        return columns
    order = np.argsort(columns[1], kind="stable")
    return list(thread_map(lambda column: column[order], columns))


class Replay:
    """A scope's posts in time order, and what has been worked out from them. It does not hold the corpus.

    Its memory is a count for each window: the posts are sorted a stretch of time at a time.
    """

    def __init__(self, scope: Scope, rules: StoryRules = RULES) -> None:
        self._shares, self._times, self._rules = scope.shares, scope.corpus.times_by_shard(), rules
        self._counts: dict[int, TimeCounts] = {}
        self._volumes, self._stories = dict[tuple[int, ...], Volumes](), dict[int, Stories]()

    def _counted(self, size: int = SIZES[0]) -> TimeCounts:
        """In windows whose size divides this one."""
        if (finer := next((own for own in self._counts if size % own == 0), size)) not in self._counts:
            self._counts[size] = TimeCounts.of(self._shares, self._times, size)
        return self._counts[finer]

    def volumes(self, sizes: tuple[int, ...]) -> Volumes:
        if sizes not in self._volumes:
            volumes, counts = Volumes(sizes, _ALL), self._counted(math.gcd(*sizes))
            undated = len(self._shares) - int(counts.windows.posts.sum())
            volumes.add_counted(counts.windows, undated, int(counts.ends[:, 1].max(initial=UNDATED)))
            self._volumes[sizes] = volumes
        return self._volumes[sizes]

    def stories(self, corpus: Corpus, sizes: tuple[int, ...]) -> Stories:
        """Those of windows of these sizes, whose `words` are the corpus's numbers."""
        if missing := tuple(size for size in sizes if size not in self._stories):
            with executor(None):  # the detector takes every post in turn, so it reads them itself
                found = self._find(corpus, missing)
            self._stories.update({size: found.only(found.records["size"] == size) for size in missing})
        return Stories.joined([self._stories[size] for size in sizes])

    def _stretches(self) -> tuple[list[tuple[int, int]], int]:
        """Ranges of time that hold all posts but the strays, and how many posts those are."""
        (since, until), (starts, posts) = self._counted().span(), self._counted().windows
        inside = slice(*np.searchsorted(starts, [since, until]))
        passed = np.cumsum(posts[inside])
        cuts = np.flatnonzero(np.diff(passed // max(LEAST_STRETCH, passed[-1] // _MOST_STRETCHES))) + 1
        return list(pairwise([since, *starts[inside][cuts].tolist(), until])), int(passed[-1])

    def _sorted(self, since: int, until: int, *authorship: Column) -> list[Array]:
        """The rows and times of a stretch in order. Given users and retweeted accounts, who wrote them too."""

        def facts(shard: Shard, rows: Int64s) -> list[Array]:
            rows, times = dated(self._times, shard, rows, since, until)
            if not authorship:
                return [rows + shard.start, times]
            users, retweeted = authorship
            return [rows + shard.start, times, _authors(users, shard, rows), flags(retweeted(shard).is_valid())[rows]]

        return _by_time(list(self._counted().overlapping(since, until).map(facts)))

    def _columns(self, corpus: Corpus, stretches: list[tuple[int, int]], total: int) -> Int32s:
        """Each word's own number, or -1 for a stop word."""
        voters, done = [], 0
        for stretch in stretches:
            rows = self._sorted(*stretch)[0]
            voters.append(rows[even_rows(total, _VOTERS, done, done + len(rows)) - done])
            done += len(rows)
        stop, _ = find_stop_words(corpus.tokens(np.concatenate(voters)), corpus.words)
        return np.where(stop, -1, np.arange(len(stop), dtype=np.int32))

    def _has_several_authors(self, users: Column) -> bool:
        seen: set[int] = set()
        for authors in self._shares.map(partial(_authors, users)):
            if len(seen := seen | {authors.min(), authors.max()}) > 1:
                return True
        return False

    def _find(self, corpus: Corpus, sizes: tuple[int, ...]) -> Stories:
        def steps() -> Iterator[list[Array]]:
            size = max(SHARD_POSTS, _POSTS_A_SHARD * len(self._shares.each))
            for stretch in stretches:
                facts = self._sorted(*stretch, users, retweeted)
                yield from ([fact[start : start + size] for fact in facts] for start in range(0, len(facts[0]), size))

        def read(facts: list[Array]) -> Posts:
            rows, times, authors, retweets = facts
            tokens = corpus.tokens(rows)
            return frozen_posts(tokens, count_matrix(tokens, columns), times, rows, authors * several, retweets)

        if not len(self._counted().windows.starts):
            return Stories.joined()
        (stretches, total), users, retweeted = self._stretches(), corpus.by_shard("user"), corpus.by_shard("retweeted")
        columns = self._columns(corpus, stretches, total)
        several = self._has_several_authors(users)  # in one account's posts, nobody drowns anyone out
        detector, found, done = Detector(sizes, self._rules, is_sorted=True), [], 0
        with threads(min(thread_count(), _READERS)):  # more would only wait for the detector, and hold their posts
            batches = thread_map(read, steps(), ahead=1)
        for posts in batches:
            found.append(detector.update(posts, corpus.words))
            report_progress("Finding stories", done := done + len(posts.rows), total)
        found.append(detector.finish(corpus.words))
        return Stories.joined([stories for stories in found if stories is not None])

    def rows_with(self, word: int, since: int, until: int) -> Int64s:
        """The rows of the posts with since <= time < until that have a word, in time order."""
        found = self._counted().overlapping(since, until).map(partial(_having, self._times, word, since, until))
        return _by_time([[np.empty(0, np.int64)] * 2, *found])[0]
