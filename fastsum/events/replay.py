"""Run the posts of a corpus through the story detector, in time order."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise

import numpy as np

from fastsum._util.arrays import Array, Int32s, Int64s, even_rows
from fastsum._util.parallel import thread_count, thread_map, threads
from fastsum._util.progress import report_progress
from fastsum.corpus.corpus import Corpus
from fastsum.corpus.counts import count_matrix
from fastsum.corpus.hashing import hash_strings
from fastsum.corpus.live_vocabulary import UNDATED
from fastsum.corpus.scope import Scope
from fastsum.corpus.shard import SHARD_POSTS, Shard
from fastsum.events.counting import TimeCounts, dated
from fastsum.events.detector import Detector
from fastsum.events.event import Entry
from fastsum.events.lives import follow_in_corpus
from fastsum.events.rules import RULES, StoryRules
from fastsum.events.stories import Stories
from fastsum.events.volumes import SIZES, Volumes
from fastsum.events.weights import Posts, frozen_posts
from fastsum.io.columns import flags
from fastsum.text.stop_words import find_stop_words

_VOTERS = 5000
_ALL = 1 << 62
LEAST_STRETCH, _MOST_STRETCHES = 1 << 21, 32  # posts that are sorted at once; each stretch may read all the times
_READERS = 4
_POSTS_PER_SHARD = 1024  # posts out of order come from every shard, which is read whole, so a step takes many from each


def _authors(shard: Shard, rows: Int64s) -> Int64s:
    return hash_strings(shard.column("user"))[rows]


def _dated_rows(since: int, until: int, shard: Shard, rows: Int64s) -> list[Array]:
    """The rows in the corpus and the times of those with since <= time < until."""
    rows, times = dated(shard, rows, since, until)
    return [rows + shard.start, times]


def _dated_facts(since: int, until: int, shard: Shard, rows: Int64s) -> list[Array]:
    """As `_dated_rows`, and each post's author and whether it is a retweet."""
    rows, times = dated(shard, rows, since, until)
    return [rows + shard.start, times, _authors(shard, rows), flags(shard.column("retweeted").is_valid())[rows]]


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
        scope.corpus.check_times()
        self._row_set = scope.row_set
        self._rules = rules
        self._counts: dict[int, TimeCounts] = {}
        self._volumes, self._stories = dict[tuple[int, ...], Volumes](), dict[int, Stories]()

    def _counted(self, size: int = SIZES[0]) -> TimeCounts:
        """In windows whose size divides this one."""
        if (finer := next((own for own in self._counts if size % own == 0), size)) not in self._counts:
            self._counts[size] = TimeCounts.of(self._row_set, size)
        return self._counts[finer]

    def volumes(self, sizes: tuple[int, ...]) -> Volumes:
        if sizes not in self._volumes:
            volumes, counts = Volumes(sizes, _ALL), self._counted(math.gcd(*sizes))
            undated = len(self._row_set) - int(counts.windows.posts.sum())
            volumes.add_counted(counts.windows, undated, int(counts.ends[:, 1].max(initial=UNDATED)))
            self._volumes[sizes] = volumes
        return self._volumes[sizes]

    def stories(self, corpus: Corpus, sizes: tuple[int, ...]) -> Stories:
        """Those of windows of these sizes, whose `words` are the corpus's numbers."""
        if missing := tuple(size for size in sizes if size not in self._stories):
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

    def _sorted(self, facts: Callable[..., list[Array]], since: int, until: int) -> list[Array]:
        """What a function such as `_dated_rows` gives for the posts of a stretch, in time order."""
        return _by_time(list(self._counted().overlapping(since, until).map(partial(facts, since, until))))

    def _columns(self, corpus: Corpus, stretches: list[tuple[int, int]], total: int) -> Int32s:
        """Each word's own number, or -1 for a stop word."""
        voters, done = [], 0
        for stretch in stretches:
            rows = self._sorted(_dated_rows, *stretch)[0]
            voters.append(rows[even_rows(total, _VOTERS, done, done + len(rows)) - done])
            done += len(rows)
        stop, _ = find_stop_words(corpus.tokens(np.concatenate(voters)), corpus.words)
        return np.where(stop, -1, np.arange(len(stop), dtype=np.int32))

    def _has_several_authors(self) -> bool:
        seen: set[int] = set()
        for authors in self._row_set.map(_authors):
            seen |= {authors.min(), authors.max()}
            if len(seen) > 1:
                return True
        return False

    def _find(self, corpus: Corpus, sizes: tuple[int, ...]) -> Stories:
        def steps() -> Iterator[list[Array]]:
            for stretch in stretches:
                facts = self._sorted(_dated_facts, *stretch)
                yield from ([fact[start : start + step] for fact in facts] for start in range(0, len(facts[0]), step))

        def read(facts: list[Array]) -> Posts:
            rows, times, authors, retweets = facts
            tokens = corpus.tokens(rows)
            return frozen_posts(tokens, count_matrix(tokens, columns), times, rows, authors * several, retweets)

        if not len(self._counted().windows.starts):
            return Stories.joined()
        stretches, total = self._stretches()
        most_shards = max(len(self._counted().overlapping(*stretch).parts) for stretch in stretches)
        step = max(SHARD_POSTS, _POSTS_PER_SHARD * most_shards)
        columns = self._columns(corpus, stretches, total)
        several = self._has_several_authors()  # in one account's posts, nobody drowns anyone out
        detector, found, done = Detector(sizes, self._rules, is_sorted=True), [], 0
        # More readers would only wait for the detector, and hold their posts.
        with threads(min(thread_count(), _READERS, max(1, LEAST_STRETCH // step))):
            batches = thread_map(read, steps(), ahead=1)
        for posts in batches:
            found.append(detector.update(posts, corpus.words))
            report_progress("Finding stories", done := done + len(posts.rows), total)
        found.append(detector.finish(corpus.words))
        return Stories.joined([stories for stories in found if stories is not None])

    def follow(self, corpus: Corpus, entries: Sequence[Entry]) -> list[Entry]:
        """Give each of these stories its search, end, volume and excess."""
        return follow_in_corpus(entries, corpus, self._counted(), self._rules)
