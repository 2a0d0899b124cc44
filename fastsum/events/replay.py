"""Run the posts of a corpus through the story detector, in time order."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise

import numpy as np

from fastsum._util.arguments import SECOND
from fastsum._util.arrays import Array, Int32s, Int64s, even_rows
from fastsum._util.parallel import thread_count, thread_map, threads
from fastsum._util.progress import report_progress
from fastsum.corpus.corpus import Corpus
from fastsum.corpus.counts import count_matrix
from fastsum.corpus.hashing import hash_strings
from fastsum.corpus.row_set import RowSet
from fastsum.corpus.scope import Scope
from fastsum.corpus.shard import SHARD_POSTS, Shard
from fastsum.events.burst_records import Bursts
from fastsum.events.counting import DatedPosts, dated
from fastsum.events.detector import Detector
from fastsum.events.event import Entry
from fastsum.events.lives import follow_in_corpus
from fastsum.events.rules import RULES, StoryRules
from fastsum.events.run_ups import without_run_ups
from fastsum.events.volumes import SIZES, Volumes
from fastsum.events.weights import DetectorPosts, frozen_posts
from fastsum.io.columns import flags
from fastsum.text.stop_words import find_stop_words

_COUNTED_SIZES = (5 * SECOND, *SIZES)  # the shortest is for the chart of a short range
_LANGUAGE_SAMPLE = 5000  # the posts from which the stop words are told
MIN_STRETCH = 1 << 21  # posts that are sorted at once
_MAX_STRETCHES = 32  # as each stretch may read all the times
_MAX_READERS = 4  # more would only wait for the detector, and hold their posts
# Posts that are out of order come from every shard, and a shard is read whole. So a batch takes many from each.
_POSTS_PER_SHARD = 1024


def _authors(shard: Shard, rows: Int64s) -> Int64s:
    return hash_strings(shard.column("user"))[rows]


def _has_several_authors(row_set: RowSet) -> bool:
    seen: set[int] = set()
    for authors in row_set.map(_authors):
        seen |= {authors.min(), authors.max()}
        if len(seen) > 1:
            return True
    return False


def _rows_and_times(since: int, until: int, shard: Shard, rows: Int64s) -> list[Array]:
    """Return the rows in the corpus, and the times, of the posts with since <= time < until."""
    rows, times = dated(shard, rows, since, until)
    return [rows + shard.start, times]


def _detector_columns(since: int, until: int, shard: Shard, rows: Int64s) -> list[Array]:
    """Return what `_rows_and_times` does, and each post's author and whether it is a retweet."""
    rows, times = dated(shard, rows, since, until)
    is_retweet = flags(shard.column("retweeted").is_valid())
    return [rows + shard.start, times, _authors(shard, rows), is_retweet[rows]]


class _InTimeOrder:
    """Reads some posts in time order, without the strays. To bound its memory, it sorts one *stretch* at a time."""

    def __init__(self, corpus: Corpus, posts: DatedPosts) -> None:
        self._corpus = corpus
        self._posts = posts
        since, until = posts.span()
        windows = posts.volumes.between(SIZES[0], since, until)
        passed = np.cumsum(windows.posts)
        self.total = int(passed[-1])
        stretch_posts = max(MIN_STRETCH, self.total // _MAX_STRETCHES)
        firsts = np.flatnonzero(np.diff(passed // stretch_posts)) + 1
        self._stretches = list(pairwise([since, *windows.starts[firsts].tolist(), until]))

    def _sorted(self, columns_of: Callable[..., list[Array]]) -> Iterator[list[Array]]:
        """Yield, for each stretch, the columns from a function like `_rows_and_times`, by time and then by row."""
        for since, until in self._stretches:
            by_shard = self._posts.overlapping(since, until).map(partial(columns_of, since, until))
            columns = list(thread_map(np.concatenate, zip(*by_shard, strict=True)))
            times = columns[1]
            if (times[1:] < times[:-1]).any():
                columns = list(thread_map(partial(np.take, indices=np.argsort(times, kind="stable")), columns))
            yield columns

    def _word_columns(self) -> Int32s:
        """Return each word's own number, or -1 for a stop word. The languages are told from posts of all times."""
        sample = []
        done = 0
        for rows, _ in self._sorted(_rows_and_times):
            sample.append(rows[even_rows(self.total, _LANGUAGE_SAMPLE, done, done + len(rows)) - done])
            done += len(rows)
        is_stop_word, _ = find_stop_words(self._corpus.tokens(np.concatenate(sample)), self._corpus.words)
        return np.where(is_stop_word, -1, np.arange(len(is_stop_word), dtype=np.int32))

    def batches(self) -> Iterator[DetectorPosts]:
        max_shards = max(len(self._posts.overlapping(since, until).parts) for since, until in self._stretches)
        batch_size = max(SHARD_POSTS, _POSTS_PER_SHARD * max_shards)
        word_columns = self._word_columns()
        weighs_authors = _has_several_authors(self._posts.row_set)  # in one account's posts, nobody drowns anyone out

        def batches_of_columns() -> Iterator[list[Array]]:
            for columns in self._sorted(_detector_columns):
                for start in range(0, len(columns[0]), batch_size):
                    yield [column[start : start + batch_size] for column in columns]

        def with_words(columns: list[Array]) -> DetectorPosts:
            rows, times, authors, retweets = columns
            tokens = self._corpus.tokens(rows)
            counts = count_matrix(tokens, word_columns)
            return frozen_posts(
                tokens, counts, times=times, rows=rows, authors=authors * weighs_authors, retweets=retweets
            )

        readers = min(thread_count(), _MAX_READERS, max(1, MIN_STRETCH // batch_size))
        with threads(readers):
            return thread_map(with_words, batches_of_columns(), ahead=1)


def _find_bursts(corpus: Corpus, posts: DatedPosts, sizes: tuple[int, ...], rules: StoryRules) -> Bursts:
    if posts.volumes.newest is None:
        return Bursts.joined()
    in_time_order = _InTimeOrder(corpus, posts)
    detector = Detector(sizes, rules, is_sorted=True)
    found = []
    done = 0
    for batch in in_time_order.batches():
        found.append(detector.update(batch, corpus.words))
        done += len(batch.rows)
        report_progress("Finding stories", done, in_time_order.total)
    found.append(detector.finish(corpus.words))
    return Bursts.joined([bursts for bursts in found if bursts is not None])


class Replay:
    """The volumes and the bursts of a scope's posts. Each size of window is worked out once, when it is asked for.

    A corpus keeps its replay for later calls. To avoid a reference cycle, the methods are given the corpus.
    """

    def __init__(self, scope: Scope, rules: StoryRules = RULES) -> None:
        scope.corpus.check_times()
        self._rules = rules
        self._posts = DatedPosts.of(scope.row_set, *_COUNTED_SIZES)
        self._volumes_with: dict[int, Volumes] = {}
        self._bursts: dict[int, Bursts] = {}

    def volumes(self, size: int | None = None) -> Volumes:
        """Return the counts of the posts at the usual window sizes, and at this one."""
        if size is None or size in _COUNTED_SIZES:
            return self._posts.volumes
        if size not in self._volumes_with:
            self._volumes_with[size] = DatedPosts.of(self._posts.row_set, *sorted([*_COUNTED_SIZES, size])).volumes
        return self._volumes_with[size]

    def bursts(self, corpus: Corpus, sizes: tuple[int, ...]) -> Bursts:
        """Return the bursts in windows of these sizes. Their `words` are the corpus's numbers."""
        missing = tuple(size for size in sizes if size not in self._bursts)
        if missing:
            found = _find_bursts(corpus, self._posts, missing, self._rules)
            for size in missing:
                self._bursts[size] = found.only(found.records["size"] == size)
        return Bursts.joined([self._bursts[size] for size in sizes])

    def follow(self, corpus: Corpus, entries: Sequence[Entry]) -> list[Entry]:
        """Give each of these stories its search, start, end, volume and excess."""
        followed = follow_in_corpus(entries, corpus, self._posts, self._rules)
        return without_run_ups(followed, corpus, self._posts, self._rules)
