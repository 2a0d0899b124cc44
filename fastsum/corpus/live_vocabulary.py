"""The words of a stream, with the IDF and the stop words that it has taught so far."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.arguments import EARLIEST, LATEST
from fastsum._util.arrays import Floats, Int32s, Int64s
from fastsum._util.parallel import threads
from fastsum._util.saved import require, saved_array, saved_table, within
from fastsum.corpus.copies import hash_rows
from fastsum.corpus.counts import count_matrix
from fastsum.kernels.rows import NO_TOKENS, stacked
from fastsum.kernels.sparse import Csr, Tokens, add_column_sums, frozen
from fastsum.text.function_words import FUNCTION_WORDS
from fastsum.text.stop_words import StopWords, find_stop_words, read_stop_words
from fastsum.text.tokenizer import Tokenizer, fold

State: TypeAlias = dict[str, Any]  # of NumPy arrays and Arrow tables

UNDATED = -(1 << 62)
"""The time of the posts that come before any that has one."""
MOST_WORDS = 1 << 19
LONGEST_EPOCH = 1 << 16
LONGEST_BATCH = 1 << 13
_SAMPLE = 1024
_FADING = 0.75


class Batch(NamedTuple):
    """Consecutive posts, over which the IDF, the stop words and the words' numbers are constant."""

    tokens: Tokens  # every word, in reading order
    matrix: Csr  # int32 counts of the words that are not stop words; a word's column is its number
    times: Int64s  # microseconds since 1970, in any order; a post without a time has that of the post before it
    posts: pa.Table
    first: int  # how many posts came before
    weights: Floats
    words: pa.Array  # by number
    idf: Floats
    renumbered: Int32s | None  # if words were evicted just before this batch: each old number's new one, or -1
    rows: Int64s  # each post's number among all arrivals, which include the repeats that a stream passes over

    @classmethod
    def joined(cls, batches: Sequence["Batch"]) -> "Batch":
        """Consecutive batches with the same columns, of which only the first may be renumbered. The IDF is the last."""
        tokens, matrices, times, posts, _, weights, *_, rows = zip(*batches, strict=True)
        return batches[0]._replace(
            tokens=stacked(tokens),
            matrix=stacked(matrices),
            times=np.concatenate(times),
            posts=pa.concat_tables(posts).combine_chunks(),
            weights=np.concatenate(weights),
            words=batches[-1].words,
            idf=batches[-1].idf,
            rows=np.concatenate(rows),
        )

    @property
    def hashes(self) -> Int64s:
        """Equal for posts with the same words in the same order."""
        hashes = np.empty(len(self.times), np.int64)
        hash_rows(frozen(Csr(*self.tokens, NO_TOKENS.ids)), 0, len(hashes), hashes)
        return hashes


def _next_revision(posts: int) -> int:
    """The IDF changes twice each time that the stream doubles, and then every `LONGEST_EPOCH` posts."""
    step = min(max(32, 1 << posts.bit_length() >> 2), LONGEST_EPOCH)
    return (posts // step + 1) * step


def _next_vote(posts: int) -> int:
    """The stop words change each time that the stream grows fourfold, and then at every fourth revision."""
    step = min(max(64, 1 << (posts.bit_length() + 1) // 2 * 2), 4 * LONGEST_EPOCH)
    return (posts // step + 1) * step


class Vocabulary:
    """Turns posts into `Batch`es. What it learns takes effect at fixed post counts, so batch sizes do not matter.

    Past `MOST_WORDS` words, it keeps the quarter that are in most posts, and fades the counts to let new words in.
    """

    def __init__(self, stop_words: StopWords = "auto") -> None:
        if not (stop_words is None or isinstance(stop_words, str)):
            stop_words = list(stop_words) if hasattr(stop_words, "__iter__") else stop_words
        self.stop_words, choice = stop_words, read_stop_words(stop_words)
        self._votes, self._has_own_list = choice.is_auto, not choice.is_auto or bool(choice.words or choice.languages)
        self._tokenizer = Tokenizer(pa.array(sorted(set(fold(FUNCTION_WORDS["en"]).split()))))
        self.posts = 0
        self._revised = self._checked = 0  # the posts and the words at the last revision
        self._faded = 0.0  # how much of `posts` the counts have forgotten
        self._time = UNDATED
        self._sample = [np.empty(0, np.int32)], [np.empty(0, np.int64)]  # words and lengths, for the next vote
        # These have room for words to come, and hold what a new word starts with.
        self._counts, self._idf, self._columns = np.zeros(1), np.ones(1), np.zeros(1, np.int32)
        self._admit(0, look_up=True)

    def __len__(self) -> int:
        return len(self._tokenizer)

    def words(self) -> pa.Array:
        """The word of each number."""
        return self._tokenizer.words()

    @property
    def idf(self) -> Floats:
        """1 + ln((1 + posts) / (1 + posts that have the word)) at the last revision, by word number."""
        return self._idf[: len(self)]

    @property
    def columns(self) -> Int32s:
        """Each word's own number, or -1 for a stop word."""
        return self._columns[: len(self)]

    def batches(self, posts: pa.Table, weights: Floats | None = None, rows: Int64s | None = None) -> Iterator[Batch]:
        """Take in posts with `text` and `created_at`."""
        done = 0
        while done < len(posts):
            due = self.posts == _next_revision(self._revised)
            renumbered = self._revise() if due else None
            size = min(len(posts) - done, _next_revision(self.posts) - self.posts, LONGEST_BATCH)
            part = posts if size == len(posts) else posts.slice(done, size)
            with threads(1):  # the other threads are busy with earlier batches
                tokens = self._encode(part["text"])
                matrix = count_matrix(tokens, self._columns)
            add_column_sums(frozen(matrix._replace(data=matrix.data[:0])), 0, size, self._counts)
            shares = np.ones(size) if weights is None else weights[done : done + size]
            times = self._times(part["created_at"])
            own = np.arange(self.posts, self.posts + size) if rows is None else rows[done : done + size]
            self.posts, done = self.posts + size, done + size
            yield Batch(tokens, matrix, times, part, self.posts - size, shares, self.words(), self.idf, renumbered, own)

    def _times(self, column: pa.ChunkedArray) -> Int64s:
        times: Int64s = (column.drop_null() if column.null_count else column).to_numpy().view(np.int64)
        times = np.minimum(np.maximum(times, EARLIEST), LATEST)
        if column.null_count:
            times = np.concatenate([[self._time], times])[np.cumsum(column.is_valid().to_numpy())]
        self._time = int(times[-1])
        return times

    def _encode(self, texts: pa.ChunkedArray) -> Tokens:
        known = len(self)
        tokens = self._tokenizer.encode(texts)
        if len(self) > known:
            self._admit(known, look_up=self._has_own_list)
        skipped = max(0, _next_vote(self.posts) - _SAMPLE - self.posts)
        if self._votes and skipped < len(texts):
            self._sample[0].append(tokens.ids[tokens.indptr[skipped] :].copy())
            self._sample[1].append(np.diff(tokens.indptr[skipped:]))
        return tokens

    def _admit(self, first: int, *, look_up: bool) -> None:
        """Give columns to the words from number `first` on, but for those that are stop words in any corpus."""
        if len(self) >= len(self._idf):
            more = (0, 2 * len(self) - len(self._idf) + 1)
            self._counts, self._columns = np.pad(self._counts, more), np.pad(self._columns, more)
            self._idf = np.pad(self._idf, more, "edge")
        self._columns[first : len(self)] = np.arange(first, len(self))
        if look_up:
            self._look_up(np.arange(first, len(self)))
        else:
            # English is in from the start. Looking others up costs milliseconds, so they wait for the next revision.
            self._columns[first : len(self)][pc.binary_length(self._tokenizer.words(first)).to_numpy() == 1] = -1

    def _look_up(self, numbers: Int64s) -> None:
        stop, _ = find_stop_words(NO_TOKENS, self.words().take(numbers), self.stop_words)
        self._columns[numbers[stop]] = -1

    def _revise(self) -> Int32s | None:
        if self._votes:
            foreign = self._checked + np.flatnonzero(
                ~np.asarray(pc.string_is_ascii(self._tokenizer.words(self._checked)))
            )
            if len(foreign):
                self._look_up(foreign)
            if self.posts == _next_vote(self._revised):
                self._vote()
        renumbered = self._evict() if len(self) > MOST_WORDS else None
        self._revised, self._checked = self.posts, len(self)
        self._idf = np.full(len(self._counts), 1 + np.log(1 + self.posts - self._faded))
        self._idf[: len(self)] -= np.log(1 + self._counts[: len(self)])
        return renumbered

    def _vote(self) -> None:
        """Let the latest posts say which of their words are stop words, in whatever languages they are."""
        ids, lengths = np.concatenate(self._sample[0]), np.concatenate(self._sample[1])
        self._sample = [ids[:0].copy()], [lengths[:0].copy()]
        seen, places = np.unique(ids, return_inverse=True)
        sample = Tokens(np.concatenate([[0], np.cumsum(lengths)]), places.astype(np.int32))
        stop, _ = find_stop_words(sample, self.words().take(seen), self.stop_words)
        self._columns[seen] = np.where(stop, -1, seen)

    def _evict(self) -> Int32s:
        size, kept = len(self), MOST_WORDS // 4
        is_stop = self.columns < 0
        keep = np.zeros(size, np.bool_)
        keep[np.argsort(np.where(is_stop, np.inf, self._counts[:size]), kind="stable")[-kept:]] = True
        numbers = np.where(keep, np.cumsum(keep) - 1, -1).astype(np.int32)
        self._tokenizer = Tokenizer(self.words().filter(keep))
        self._sample = [self._sample[0][0][:0]], [self._sample[1][0][:0]]  # its words have lost their numbers
        self._counts = np.append(self._counts[:size][keep] * _FADING, 0)
        self._columns = np.append(np.where(is_stop, -1, numbers)[keep], 0).astype(np.int32)
        self._faded = self.posts - (self.posts - self._faded) * _FADING
        return numbers

    def state(self) -> State:
        """All that `from_state` needs, but for the choice of stop words. One more entry than words: a new word's."""
        words, lengths = np.concatenate(self._sample[0]), np.concatenate(self._sample[1])
        posts = np.repeat(np.arange(len(lengths)), lengths)
        return {
            "words": pa.table({"word": self.words()}),
            "counts": self._counts[: len(self) + 1],
            "idf": self._idf[: len(self) + 1],
            "columns": self._columns[: len(self) + 1],
            "sample_words": words[np.lexsort((words, posts))],  # a vote needs no order, and a post may yet be deleted
            "sample_lengths": lengths,
            "progress": np.array([self.posts, self._revised, self._checked, self._time]),
            "faded": np.array([self._faded]),
        }

    @classmethod
    def from_state(cls, state: State, stop_words: StopWords = "auto") -> Self:
        self = cls(stop_words)
        words = saved_table(state, "words", pa.schema({"word": pa.large_string()}))["word"].combine_chunks()
        require(not words.null_count and not pc.any(pc.match_substring_regex(words, r"^$|\x00")).as_py(), "words")
        self._tokenizer, size = Tokenizer(words), len(words)
        require(len(self) == size, "words")
        self.posts, self._revised, self._checked, self._time = saved_array(state, "progress", np.int64, 4).tolist()
        require(0 <= self._revised <= self.posts <= _next_revision(self._revised) < 1 << 50, "progress")
        require(0 <= self._checked <= size and (self._time == UNDATED or EARLIEST <= self._time <= LATEST), "progress")
        self._faded = float(saved_array(state, "faded", np.float64, 1)[0])
        require(0 <= self._faded <= self.posts, "faded")
        self._counts, self._idf = (saved_array(state, name, np.float64, size + 1).copy() for name in ("counts", "idf"))
        within(self._counts, 0, self.posts - self._faded + 1, "counts")
        within(self._idf, 0.1, 100, "idf")
        self._columns = saved_array(state, "columns", np.int32, size + 1).copy()
        require((self.columns == -1) | (self.columns == np.arange(size)), "columns")
        lengths = saved_array(state, "sample_lengths", np.int64)
        within(lengths, 0, 1 << 31, "sample_lengths")
        self._sample = [saved_array(state, "sample_words", np.int32, lengths.sum())], [lengths]
        within(self._sample[0][0], 0, size - 1, "sample_words")
        return self
