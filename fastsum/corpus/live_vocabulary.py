"""The words of a stream, with the IDF and the stop words that it has taught so far."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum._util.arguments import EARLIEST, LATEST, UNDATED
from fastsum._util.arrays import Floats, Int32s, Int64s
from fastsum._util.parallel import threads
from fastsum._util.saved import State
from fastsum.corpus.copies import hash_rows
from fastsum.corpus.counts import count_matrix
from fastsum.kernels.rows import NO_TOKENS, row_of_entries, stacked
from fastsum.kernels.sparse import Csr, Tokens, add_column_sums, frozen
from fastsum.text.arrow import string_buffers
from fastsum.text.folding import fold
from fastsum.text.function_words import FUNCTION_WORDS
from fastsum.text.stop_words import StopWords, find_stop_words, read_stop_words
from fastsum.text.tokenizer import Tokenizer

MAX_WORDS = 1 << 19
LONGEST_EPOCH = 1 << 16
"""An epoch is the posts between two revisions of the IDF."""
LONGEST_BATCH = 1 << 13
_DETECTION_POSTS = 1024  # the languages are detected in so many of the latest posts
_FADING = 0.75


class TokenBatch(NamedTuple):
    """Consecutive posts, over which the IDF, the stop words and the words' numbers are constant."""

    posts: pa.Table
    tokens: Tokens  # every word, in reading order
    matrix: Csr  # int32 counts of the words that are not stop words; a word's column is its number
    times: Int64s  # microseconds since 1970, in any order; a post without a time has that of the post before it
    weights: Floats
    rows: Int64s  # each post's number among all arrivals, which include the repeats that a stream passes over
    start: int  # how many posts were counted before these
    words: pa.Array  # by number
    idf: Floats
    renumbered: Int32s | None  # if words were evicted just before this batch: each old number's new one, or -1

    @property
    def end(self) -> int:
        """How many posts have been counted once these are."""
        return self.start + len(self.rows)

    def can_follow(self, earlier: "TokenBatch") -> bool:
        """Return whether this batch can be joined to an earlier one: it has the same columns and word numbers."""
        return self.renumbered is None and bool(self.posts.schema == earlier.posts.schema)

    @staticmethod
    def joined(batches: Sequence["TokenBatch"]) -> "TokenBatch":
        """Return consecutive batches as one, with the IDF of the last."""
        return TokenBatch(
            posts=pa.concat_tables([batch.posts for batch in batches]).combine_chunks(),
            tokens=stacked([batch.tokens for batch in batches]),
            matrix=stacked([batch.matrix for batch in batches]),
            times=np.concatenate([batch.times for batch in batches]),
            weights=np.concatenate([batch.weights for batch in batches]),
            rows=np.concatenate([batch.rows for batch in batches]),
            start=batches[0].start,
            words=batches[-1].words,
            idf=batches[-1].idf,
            renumbered=batches[0].renumbered,
        )

    def text_hashes(self) -> Int64s:
        """Return a number for each post, which is equal for posts with the same words in the same order."""
        hashes = np.empty(len(self.rows), np.int64)
        hash_rows(frozen(Csr(*self.tokens, NO_TOKENS.ids)), 0, len(hashes), hashes)
        return hashes


def _next_multiple(posts: int, step: int) -> int:
    return (posts // step + 1) * step


def next_revision(posts: int) -> int:
    """Return when the IDF next changes: twice each time that the stream doubles, and at last once an epoch."""
    next_power = 1 << posts.bit_length()
    return _next_multiple(posts, min(max(32, next_power // 4), LONGEST_EPOCH))


def _next_detection(posts: int) -> int:
    """Return when the stop words next change: whenever the stream grows fourfold, and at last every four epochs."""
    next_power = 4 ** ((posts.bit_length() + 1) // 2)
    return _next_multiple(posts, min(max(64, next_power), 4 * LONGEST_EPOCH))


class Vocabulary:
    """Turns posts into batches. What it learns takes effect at fixed post counts, so batch sizes do not matter.

    Past `MAX_WORDS` words, it keeps the quarter that are in most posts, and fades the counts to let new words in.
    """

    def __init__(self, stop_words: StopWords = "auto") -> None:
        choice = read_stop_words(stop_words)
        self._stop_words = stop_words
        self._detects_languages = choice.is_auto
        self._has_given_list = not choice.is_auto or bool(choice.words or choice.languages)
        self._latest_tokens = [NO_TOKENS]  # of the posts in which the languages are next detected

        self.posts = 0
        self._faded_posts = 0.0  # how many of `posts` the counts have forgotten
        self._posts_at_revision = 0
        self._words_at_revision = 0
        self._last_time = UNDATED

        self._tokenizer = Tokenizer(pa.array(sorted(set(fold(FUNCTION_WORDS["en"]).split()))))
        self.words = self._tokenizer.words()
        """The word of each number."""
        # These have room for words to come, and hold there what a new word starts with.
        self._counts = np.zeros(1)
        self._idf = np.ones(1)
        self._columns = np.zeros(1, np.int32)
        self._give_columns(first=0)
        self._mark_stop_words(np.arange(len(self)))

    def __len__(self) -> int:
        return len(self.words)

    @property
    def idf(self) -> Floats:
        """1 + ln((1 + posts) / (1 + posts that have the word)) at the last revision, by word number."""
        return self._idf[: len(self.words)]

    @property
    def columns(self) -> Int32s:
        """Each word's own number, or -1 for a stop word."""
        return self._columns[: len(self.words)]

    def batches(
        self, posts: pa.Table, weights: Floats | None = None, rows: Int64s | None = None
    ) -> Iterator[TokenBatch]:
        """Take in posts with `text` and `created_at`, and yield them in batches that end at each revision."""
        if weights is None:
            weights = np.ones(len(posts))
        if rows is None:
            rows = np.arange(self.posts, self.posts + len(posts))
        done = 0
        while done < len(rows):
            is_due = self.posts == next_revision(self._posts_at_revision)
            renumbered = self._revise() if is_due else None
            size = min(len(rows) - done, next_revision(self.posts) - self.posts, LONGEST_BATCH)
            span = slice(done, done + size)
            piece = posts if size == len(rows) else posts[span]
            with threads(1):  # the other threads are busy with earlier batches
                tokens = self._encode(piece.column("text"))
                matrix = count_matrix(tokens, self._columns)
            presence = Csr(matrix.indptr, matrix.indices, matrix.data[:0])
            add_column_sums(frozen(presence), 0, size, self._counts)
            self.posts += size
            done += size
            yield TokenBatch(
                posts=piece,
                tokens=tokens,
                matrix=matrix,
                times=self._fill_times(piece.column("created_at")),
                weights=weights[span],
                rows=rows[span],
                start=self.posts - size,
                words=self.words,
                idf=self.idf,
                renumbered=renumbered,
            )

    def _fill_times(self, column: pa.ChunkedArray) -> Int64s:
        """Return each post's time, or that of the last post before it that has one."""
        known = column.drop_null() if column.null_count else column
        times: Int64s = np.minimum(np.maximum(known.to_numpy().view(np.int64), EARLIEST), LATEST)
        if len(known) < len(column):
            known_so_far = np.cumsum(column.is_valid().to_numpy())
            times = np.concatenate([[self._last_time], times])[known_so_far]
        self._last_time = int(times[-1])
        return times

    def _encode(self, texts: pa.ChunkedArray) -> Tokens:
        tokens = self._tokenizer.encode(texts)
        if len(self._tokenizer) > len(self.words):
            self._admit_new_words()
        too_early = max(0, _next_detection(self.posts) - _DETECTION_POSTS - self.posts)
        if self._detects_languages and too_early < len(texts):
            indptr = tokens.indptr[too_early:]
            self._latest_tokens.append(Tokens(indptr - indptr[0], tokens.ids[indptr[0] :].copy()))
        return tokens

    def _admit_new_words(self) -> None:
        """Take over the tokenizer's new words, and mark those that are stop words in any corpus."""
        first = len(self.words)
        self.words = self._tokenizer.words()
        self._give_columns(first)
        if self._has_given_list:
            self._mark_stop_words(np.arange(first, len(self.words)))
        else:
            # English is in from the start. Looking others up costs milliseconds, so they wait for the next revision.
            offsets = string_buffers(self.words)[0][first:]
            is_one_byte = offsets[1:] - offsets[:-1] == 1
            self.columns[first:][is_one_byte] = -1

    def _give_columns(self, first: int) -> None:
        size = len(self.words)
        if size >= len(self._idf):
            padding = (0, 2 * size + 1 - len(self._idf))
            self._counts = np.pad(self._counts, padding)
            self._columns = np.pad(self._columns, padding)
            self._idf = np.pad(self._idf, padding, "edge")
        self._columns[first:size] = np.arange(first, size)

    def _mark_stop_words(self, numbers: Int64s) -> None:
        is_stop_word, _ = find_stop_words(NO_TOKENS, self.words.take(numbers), self._stop_words)
        self._columns[numbers[is_stop_word]] = -1

    def _revise(self) -> Int32s | None:
        """Update the stop words and the IDF. If words had to be evicted, return each old number's new one, or -1."""
        if self._detects_languages:
            is_ascii = np.asarray(pc.string_is_ascii(self.words[self._words_at_revision :]))
            if not is_ascii.all():
                self._mark_stop_words(self._words_at_revision + np.flatnonzero(~is_ascii))
            if self.posts == _next_detection(self._posts_at_revision):
                self._detect_languages()
        renumbered = self._evict() if len(self) > MAX_WORDS else None
        self._posts_at_revision = self.posts
        self._words_at_revision = len(self)
        # This is a new array, since earlier batches still use the old one.
        self._idf = np.full(len(self._counts), 1 + np.log(1 + self.posts - self._faded_posts))
        self._idf[: len(self)] -= np.log(1 + self._counts[: len(self)])
        return renumbered

    def _detect_languages(self) -> None:
        """Decide which of the latest posts' words are stop words, in whatever languages those posts are."""
        latest = stacked(self._latest_tokens)
        self._latest_tokens = [NO_TOKENS]
        numbers, places = np.unique(latest.ids, return_inverse=True)
        tokens = Tokens(latest.indptr, places.astype(np.int32))
        is_stop_word, _ = find_stop_words(tokens, self.words.take(numbers), self._stop_words)
        self._columns[numbers] = np.where(is_stop_word, -1, numbers)

    def _evict(self) -> Int32s:
        """Keep the stop words and the commonest others, and return each old number's new one, or -1."""
        is_stop_word = self.columns < 0
        counts = self._counts[: len(self)]
        rarest_first = np.argsort(np.where(is_stop_word, np.inf, counts), kind="stable")
        keep = np.zeros(len(self), np.bool_)
        keep[rarest_first[-(MAX_WORDS // 4) :]] = True
        new_numbers = np.where(keep, np.cumsum(keep) - 1, -1).astype(np.int32)

        self._tokenizer = Tokenizer(self.words.filter(keep))
        self.words = self._tokenizer.words()
        self._latest_tokens = [NO_TOKENS]  # their words have lost their numbers
        self._counts = np.append(counts[keep] * _FADING, 0)
        self._columns = np.append(np.where(is_stop_word, -1, new_numbers)[keep], 0).astype(np.int32)
        self._faded_posts = self.posts - (self.posts - self._faded_posts) * _FADING
        return new_numbers

    def state(self) -> State:
        """Return all that `from_state` needs but the choice of stop words."""
        latest = stacked(self._latest_tokens)
        # Detection needs no order, and a post may yet be deleted, so each post's words are saved sorted.
        scrambled = latest.ids[np.lexsort((latest.ids, row_of_entries(latest.indptr)))]
        with_new_word = slice(len(self) + 1)
        return {
            "words": pa.table({"word": self.words}),
            "counts": self._counts[with_new_word],
            "idf": self._idf[with_new_word],
            "columns": self._columns[with_new_word],
            "sample_words": scrambled,
            "sample_lengths": np.diff(latest.indptr),
            "progress": np.array([self.posts, self._posts_at_revision, self._words_at_revision, self._last_time]),
            "faded": np.array([self._faded_posts]),
        }

    @classmethod
    def from_state(cls, state: State, stop_words: StopWords = "auto") -> Self:
        self = cls(stop_words)
        self._tokenizer = Tokenizer(state["words"]["word"].combine_chunks())
        self.words = self._tokenizer.words()
        self._counts = state["counts"].copy()
        self._idf = state["idf"].copy()
        self._columns = state["columns"].copy()
        self._latest_tokens = [Tokens(np.append(0, np.cumsum(state["sample_lengths"])), state["sample_words"])]
        self.posts, self._posts_at_revision, self._words_at_revision, self._last_time = state["progress"].tolist()
        self._faded_posts = float(state["faded"][0])
        return self
