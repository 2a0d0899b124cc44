"""Posts to sequences of word numbers: the one tokenizer for files and streams."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice, pairwise, starmap

import numpy as np
import pyarrow as pa

from fastsum._util.arrays import Bytes, Int32s, Int64s
from fastsum._util.parallel import thread_map
from fastsum._util.progress import progress, report_progress
from fastsum.kernels.rows import join_rows, take_tokens
from fastsum.kernels.sparse import Tokens
from fastsum.text.arrow import string_buffers as string_buffers
from fastsum.text.arrow import words_from_arrow, words_to_arrow
from fastsum.text.characters import character_classes
from fastsum.text.folding import fold as fold
from fastsum.text.repeats import list_originals
from fastsum.text.spellings import list_spellings, take_words
from fastsum.text.split import split_posts
from fastsum.text.word_table import SLACK, Words, add_words, find_words, new_word_table

_CHUNK_BYTES = 1 << 20
_MOST_SPARE = 1 << 30  # words; a system may refuse more than it has, even if it is never used


def respelled(words: pa.Array) -> pa.Array:
    """Different words that an earlier version folded, as this one does. A word stays if its new spelling is taken."""
    spellings = words.to_pylist()
    taken = set(spellings)
    for number, word in enumerate(spellings):
        if (folded := fold(word)) and folded not in taken:
            spellings[number] = folded
            taken.add(folded)
    return pa.array(spellings, pa.large_string())


def _folded(words: Words, places: Int64s) -> Words:
    size = int(words.offsets[places[-1] + 1])  # at least their bytes
    spellings = np.empty(size + len(places) + SLACK, np.uint8)
    lines = fold(spellings[: list_spellings(words, places, spellings)].tobytes().decode()).encode() + bytes(SLACK)
    folded = Words(np.empty(len(places) + 1, np.int64), np.empty(size + len(lines), np.uint8))
    take_words(words, places, np.frombuffer(lines, np.uint8), folded)
    return folded


def _chunks(texts: pa.Array | pa.ChunkedArray) -> Iterator[tuple[Int64s, Bytes]]:
    for array in texts.chunks if isinstance(texts, pa.ChunkedArray) else [texts]:
        offsets, data = string_buffers(array)
        cuts = [int(offsets.searchsorted(at)) for at in range(offsets[0] + _CHUNK_BYTES, offsets[-1], _CHUNK_BYTES)]
        for start, stop in pairwise([0, *cuts, len(array)]):
            if start < stop:
                yield offsets[start : stop + 1], data


def _most_words(offsets: Int64s) -> int:
    return (int(offsets[-1] - offsets[0]) + len(offsets)) // 2


def _different_posts(offsets: Int64s, data: Bytes) -> tuple[Int64s, Int64s | None]:
    """The starts and ends of the posts to split, and each post's place among them if repeats were left out."""
    posts = len(offsets) - 1
    spans = np.empty((posts, 2), np.int64)
    if posts > 1:
        places = np.empty(posts, np.int64)
        count = list_originals(offsets, data, np.full(4 << posts.bit_length(), -1, np.int32), spans, places)
        if 8 * count <= 7 * posts:  # splitting a few repeats again is cheaper than moving every post's words
            return spans[:count], places
    spans[:, 0], spans[:, 1] = offsets[:-1], offsets[1:]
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
        self._table, self._split, self._is_closed = new_word_table(), split, closed
        if words is not None:
            self._table, _ = add_words(self._table, words_from_arrow(words))

    def __len__(self) -> int:
        return int(self._table.size[0])

    def words(self, start: int = 0) -> pa.Array:
        """The words numbered `start` and up, without a copy."""
        return words_to_arrow(self._table.words, start, len(self))

    def learn(self, words: pa.Array) -> Int32s:
        """The number of each of these folded words. Those that are new get the next ones, in order."""
        return self._add(words_from_arrow(words))

    def find(self, words: pa.Array) -> Int32s:
        """The number of each of these folded words, or -1."""
        return find_words(self._table, words_from_arrow(words))

    def encode(self, texts: pa.Array | pa.ChunkedArray) -> Tokens:
        """Return every word of each post, stop words too."""
        chunks = list(islice(_chunks(texts), 2))
        if len(chunks) == 1:
            return self._complete(*self._look_up(chunks[0]))
        with progress(None):
            return self.encode_all([texts])

    def encode_all(self, batches: Iterable[pa.Array | pa.ChunkedArray], total: int | None = None) -> Tokens:
        """Encode batches as one, holding no batch's text for longer than that takes. `total` posts are expected.

        Room that is never written costs no memory, so enough is set aside that the words seldom have to move.
        """
        ids, indptrs, posts, used = np.empty(0, np.int32), [np.zeros(1, np.int64)], 0, 0
        for texts in batches:
            chunks, posts = list(_chunks(texts)), posts + len(texts)
            if len(chunks) > 1 and not len(self):  # or the first chunks would miss every word, the commonest too
                offsets, data = chunks[0]
                self._complete(*self._look_up((offsets[: len(offsets) // 8 + 2], data)))
            most = sum(_most_words(offsets) for offsets, _ in chunks)
            if used + most > len(ids):
                later = used if total is None else most * max(0, total - posts) // (2 * len(texts))
                ids, earlier = np.empty(used + most + min(later, _MOST_SPARE) + used // 2, np.int32), ids
                ids[:used] = earlier[:used]
                del earlier
            indptr = join_rows(starmap(self._complete, thread_map(self._look_up, chunks)), len(texts), ids[used:])
            indptr += used
            indptrs.append(indptr[1:])
            used = int(indptr[-1])
            report_progress("Reading", posts, total)
        ids.resize(used, refcheck=False)
        return Tokens(np.concatenate(indptrs), ids)

    def _look_up(self, chunk: tuple[Int64s, Bytes]) -> tuple[Tokens, Int64s, Words | None]:
        """The chunk's tokens, where the words that the table lacks are, and those words. The ith is numbered ~i."""
        offsets, data = chunk
        spans, places = _different_posts(offsets, data)
        pool, indptr = np.empty(2 * (offsets[-1] - offsets[0]) + SLACK, np.uint8), np.empty(len(spans) + 1, np.int64)
        words = Words(np.empty(_most_words(offsets) + 1, np.int64), pool)
        self._split(character_classes(), spans, data, words, indptr)
        tokens = Tokens(indptr, find_words(self._table, Words(words.offsets[: indptr[-1] + 1], pool)))
        gaps, missed = (tokens.ids < 0).nonzero()[0], None
        if len(gaps):
            tokens.ids[gaps], missed = np.arange(-1, ~len(gaps), -1, dtype=np.int32), _folded(words, gaps)
        if places is not None:
            tokens = take_tokens(tokens, places)
            gaps = (tokens.ids < 0).nonzero()[0]
        return tokens, gaps, missed

    def _complete(self, tokens: Tokens, gaps: Int64s, missed: Words | None) -> Tokens:
        if missed is not None:
            tokens.ids[gaps] = self._add(missed).take(~tokens.ids.take(gaps))
        return tokens

    def _add(self, words: Words) -> Int32s:
        if self._is_closed:
            return np.minimum(find_words(self._table, words).view(np.uint32), len(self)).view(np.int32)
        self._table, numbers = add_words(self._table, words)
        return numbers
