"""Posts to sequences of word numbers: the one tokenizer for files and streams."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from fastsum._util.arrays import Bytes, Int32s, Int64s
from fastsum._util.parallel import thread_map
from fastsum._util.progress import progress, report_progress
from fastsum.kernels.rows import join_rows, take_tokens
from fastsum.kernels.sparse import Tokens
from fastsum.text.arrow import string_buffers, words_from_arrow, words_to_arrow
from fastsum.text.characters import character_classes
from fastsum.text.folding import fold
from fastsum.text.repeats import list_originals
from fastsum.text.spellings import list_spellings, take_words
from fastsum.text.split import split_posts
from fastsum.text.word_table import SLACK, Words, add_words, find_words, new_word_table

_CHUNK_BYTES = 1 << 20
_MAX_SPARE_WORDS = 1 << 30  # a system may refuse more memory than it has, even if that is never used


class _Chunk(NamedTuple):
    """Some posts for one thread to split. Post i is `data[offsets[i]:offsets[i + 1]]`."""

    offsets: Int64s
    data: Bytes

    @property
    def size(self) -> int:
        return int(self.offsets[-1] - self.offsets[0])

    @property
    def max_words(self) -> int:
        return (self.size + len(self.offsets)) // 2


class _LookedUp(NamedTuple):
    """A chunk's tokens, before the words that the table lacked have been added to it."""

    tokens: Tokens  # the ith of the `missed` words has the number ~i
    gaps: Int64s  # where those numbers are among the tokens
    missed: Words | None


def respelled(words: pa.Array) -> pa.Array:
    """Fold different words again that an earlier version folded. A word stays as it is if its new spelling is taken."""
    spellings = words.to_pylist()
    taken = set(spellings)
    for number, word in enumerate(spellings):
        folded = fold(word)
        if folded and folded not in taken:
            spellings[number] = folded
            taken.add(folded)
    return pa.array(spellings, pa.large_string())


def _folded(words: Words, places: Int64s) -> Words:
    """Return the words at these rising places, folded. They go through `fold` as one text, a word to a line."""
    max_bytes = int(words.offsets[places[-1] + 1])
    spellings = np.empty(max_bytes + len(places) + SLACK, np.uint8)
    size = list_spellings(words, places, spellings)
    lines = fold(spellings[:size].tobytes().decode()).encode() + bytes(SLACK)
    folded = Words(np.empty(len(places) + 1, np.int64), np.empty(max_bytes + len(lines), np.uint8))
    take_words(words, places, np.frombuffer(lines, np.uint8), folded)
    return folded


def _chunks(texts: pa.Array | pa.ChunkedArray) -> Iterator[_Chunk]:
    for array in texts.chunks if isinstance(texts, pa.ChunkedArray) else [texts]:
        offsets, data = string_buffers(array)
        cuts = [int(offsets.searchsorted(at)) for at in range(offsets[0] + _CHUNK_BYTES, offsets[-1], _CHUNK_BYTES)]
        for start, stop in pairwise([0, *cuts, len(array)]):
            if start < stop:
                yield _Chunk(offsets[start : stop + 1], data)


def _with_room(ids: Int32s, used: int, needed: int, spare: int) -> Int32s:
    """Return `ids`, or a longer copy of its `used` part if `needed` more do not fit.

    Room that is never written costs no memory, so enough is set aside that the words seldom have to move.
    """
    if used + needed <= len(ids):
        return ids
    longer = np.empty(used + needed + min(spare, _MAX_SPARE_WORDS) + used // 2, np.int32)
    longer[:used] = ids[:used]
    return longer


def _different_posts(offsets: Int64s, data: Bytes) -> tuple[Int64s, Int64s | None]:
    """Return the starts and ends of the posts to split, and each post's place among them if repeats were left out."""
    posts = len(offsets) - 1
    spans = np.empty((posts, 2), np.int64)
    if posts > 1:
        places = np.empty(posts, np.int64)
        slots = np.full(4 << posts.bit_length(), -1, np.int32)
        count = list_originals(offsets, data, slots, spans, places)
        if 8 * count <= 7 * posts:  # splitting a few repeats again is cheaper than moving every post's words
            return spans[:count], places
    spans[:, 0] = offsets[:-1]
    spans[:, 1] = offsets[1:]
    return spans, None


class Tokenizer:
    """Numbers words in order of first appearance, whatever the batch sizes and the number of threads.

    Workers split posts and look their words up. The caller's thread adds the missed ones, chunk by chunk, in order.
    """

    def __init__(
        self, words: pa.Array | None = None, *, closed: bool = False, split: Callable[..., None] = split_posts
    ) -> None:
        """Start empty, or with different, folded `words` numbered from 0. `split` is the kernel that finds words.

        A `closed` tokenizer learns no more words, gives all others the number `len(words)`, and is safe to share.
        """
        self._table = new_word_table()
        self._split = split
        self._is_closed = closed
        if words is not None:
            self._table, _ = add_words(self._table, words_from_arrow(words))

    def __len__(self) -> int:
        return int(self._table.size[0])

    def words(self, start: int = 0) -> pa.Array:
        """Return the words numbered `start` and up, without a copy."""
        return words_to_arrow(self._table.words, start, len(self))

    def learn(self, words: pa.Array) -> Int32s:
        """Return the number of each of these folded words. Those that are new get the next ones, in order."""
        return self._add(words_from_arrow(words))

    def find(self, words: pa.Array) -> Int32s:
        """Return the number of each of these folded words, or -1."""
        return find_words(self._table, words_from_arrow(words))

    def encode(self, texts: pa.Array | pa.ChunkedArray) -> Tokens:
        """Return every word of each post, stop words too."""
        chunks = list(islice(_chunks(texts), 2))
        if len(chunks) == 1:
            return self._complete(self._look_up(chunks[0]))
        with progress(None):
            return self.encode_all([texts])

    def encode_all(self, batches: Iterable[pa.Array | pa.ChunkedArray], total: int | None = None) -> Tokens:
        """Encode batches as one, holding no batch's text for longer than that takes. `total` posts are expected."""
        ids = np.empty(0, np.int32)
        indptrs = [np.zeros(1, np.int64)]
        posts = used = 0
        for texts in batches:
            chunks = list(_chunks(texts))
            posts += len(texts)
            if len(chunks) > 1 and not len(self):
                self._learn_common_words(chunks[0])
            max_words = sum(chunk.max_words for chunk in chunks)
            later_words = used if total is None else max_words * max(0, total - posts) // max(1, 2 * len(texts))
            ids = _with_room(ids, used, needed=max_words, spare=later_words)
            parts = map(self._complete, thread_map(self._look_up, chunks))
            indptr = join_rows(parts, len(texts), ids[used:])
            indptr += used
            indptrs.append(indptr[1:])
            used = int(indptr[-1])
            report_progress("Reading", posts, total)
        ids.resize(used, refcheck=False)
        return Tokens(np.concatenate(indptrs), ids)

    def _learn_common_words(self, first: _Chunk) -> None:
        """Encode the first few posts alone. With an empty table, every thread would miss every word."""
        few_offsets = first.offsets[: len(first.offsets) // 8 + 2]
        self._complete(self._look_up(_Chunk(few_offsets, first.data)))

    def _look_up(self, chunk: _Chunk) -> _LookedUp:
        """Split a chunk and number the words that the table has. Any thread may do so."""
        spans, places = _different_posts(chunk.offsets, chunk.data)
        pool = np.empty(2 * chunk.size + SLACK, np.uint8)
        words = Words(np.empty(chunk.max_words + 1, np.int64), pool)
        indptr = np.empty(len(spans) + 1, np.int64)
        self._split(character_classes(), spans, chunk.data, words, indptr)
        tokens = Tokens(indptr, find_words(self._table, Words(words.offsets[: indptr[-1] + 1], pool)))
        gaps = (tokens.ids < 0).nonzero()[0]
        missed = None
        if len(gaps):
            tokens.ids[gaps] = ~np.arange(len(gaps), dtype=np.int32)
            missed = _folded(words, gaps)
        if places is not None:
            tokens = take_tokens(tokens, places)
            gaps = (tokens.ids < 0).nonzero()[0]
        return _LookedUp(tokens, gaps, missed)

    def _complete(self, looked_up: _LookedUp) -> Tokens:
        """Add a chunk's missed words to the table, and return its tokens."""
        tokens, gaps, missed = looked_up
        if missed is not None:
            tokens.ids[gaps] = self._add(missed).take(~tokens.ids.take(gaps))
        return tokens

    def _add(self, words: Words) -> Int32s:
        if self._is_closed:
            numbers = find_words(self._table, words)
            numbers[numbers < 0] = len(self)
            return numbers
        self._table, numbers = add_words(self._table, words)
        return numbers
