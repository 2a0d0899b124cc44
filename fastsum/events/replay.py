"""Run the posts of a corpus through the story detector, in time order."""

import numpy as np

from fastsum._util.arguments import EARLIEST, LATEST
from fastsum._util.arrays import Int64s, distinct, even_rows
from fastsum._util.progress import report_progress
from fastsum.corpus.corpus import Corpus
from fastsum.corpus.counts import count_matrix
from fastsum.corpus.hashing import hash_strings
from fastsum.corpus.live_vocabulary import UNDATED
from fastsum.corpus.scope import Scope
from fastsum.corpus.shard import SHARD_POSTS
from fastsum.events.detector import Detector
from fastsum.events.rules import RULES, StoryRules
from fastsum.events.stories import Stories
from fastsum.events.volumes import SIZES, Volumes, without_strays
from fastsum.events.weights import frozen_posts
from fastsum.io.columns import numbers
from fastsum.text.stop_words import find_stop_words

_VOTERS = 5000
_ALL = 1 << 62


class Replay:
    """A scope's rows in time order, and what has been worked out from them. It does not hold the corpus.

    Its memory is a few numbers a post: the words are taken a shard's worth at a time.
    """

    def __init__(self, scope: Scope, rules: StoryRules = RULES) -> None:
        column = scope.narrowed(scope.corpus.times())
        times, places = numbers(column, UNDATED), np.arange(len(scope))
        if (times[1:] < times[:-1]).any():
            places = np.argsort(times, kind="stable")
            times = times[places]
        self._undated, self._rules = column.null_count, rules
        self._rows, self._times = scope.rows_at(places[self._undated :]), times[self._undated :].clip(EARLIEST, LATEST)
        self._volumes, self._stories = dict[tuple[int, ...], Volumes](), dict[int, Stories]()

    def volumes(self, sizes: tuple[int, ...]) -> Volumes:
        if sizes not in self._volumes:
            volumes = Volumes(sizes, _ALL)
            volumes.add(np.full(self._undated, UNDATED))
            volumes.add(self._times)
            self._volumes[sizes] = volumes
        return self._volumes[sizes]

    def stories(self, corpus: Corpus, sizes: tuple[int, ...]) -> Stories:
        """Those of windows of these sizes, whose `words` are the corpus's numbers."""
        if missing := tuple(size for size in sizes if size not in self._stories):
            found = self._find(corpus, missing)
            self._stories.update({size: found.only(found.records["size"] == size) for size in missing})
        return Stories.joined([self._stories[size] for size in sizes])

    def _between(self, since: int, until: int) -> slice:
        return slice(*np.searchsorted(self._times, [since, until]).tolist())

    def _find(self, corpus: Corpus, sizes: tuple[int, ...]) -> Stories:
        if not len(self._rows):
            return Stories.joined()
        volumes = next(iter(self._volumes.values()), None) or self.volumes(SIZES)
        starts = without_strays(volumes.between(SIZES[0], None, None), SIZES[0]).starts
        kept = self._between(int(starts[0]), int(starts[-1]) + SIZES[0])
        rows, times = self._rows[kept], self._times[kept]
        stop, _ = find_stop_words(corpus.tokens(rows[even_rows(len(rows), _VOTERS)]), corpus.words)
        columns = np.where(stop, -1, np.arange(len(stop), dtype=np.int32))
        authors, retweets = hash_strings(corpus.column("user"))[rows], np.asarray(corpus.column("retweeted").is_valid())
        authors *= (authors != authors[0]).any()  # one account's posts: nobody drowns anyone out
        detector, found = Detector(sizes, self._rules, is_sorted=True), []
        for start in range(0, len(rows), SHARD_POSTS):
            part = slice(start, start + SHARD_POSTS)
            tokens, own = corpus.tokens(rows[part]), rows[part]
            posts = frozen_posts(tokens, count_matrix(tokens, columns), times[part], own, authors[part], retweets[own])
            found.append(detector.update(posts, corpus.words))
            report_progress("Finding stories", start + len(own), len(rows))
        found.append(detector.finish(corpus.words))
        return Stories.joined([stories for stories in found if stories is not None])

    def rows_with(self, corpus: Corpus, word: int, since: int, until: int) -> Int64s:
        """The rows of the posts with since <= time < until that have a word, in time order."""
        rows, found = self._rows[self._between(since, until)], [np.empty(0, np.int64)]
        for start in range(0, len(rows), SHARD_POSTS):
            indptr, ids = corpus.tokens(some := rows[start : start + SHARD_POSTS])
            found.append(some[distinct(np.searchsorted(indptr, np.flatnonzero(ids == word), "right") - 1)])
        return np.concatenate(found)
