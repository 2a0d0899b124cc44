"""Posts to sequences of word numbers: the one tokenizer for files and streams."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastsum.arrays import Bytes, Int32s, Int64s, read_only
from fastsum.kernels.characters import character_classes
from fastsum.kernels.sparse import Tokens
from fastsum.kernels.split import split_posts
from fastsum.kernels.words import SLACK, Words, new_word_table, number_words, with_room
from fastsum.parallel import thread_map

_CHUNK_BYTES = 1 << 20
# Joiners and soft hyphens do not change a word, nor does the dot that folding a Turkish İ leaves behind.
_INVISIBLE = re.compile("[\u00ad\u200c\u200d]")
_DOTTED_I = re.compile("i\u0307+")
_MAY_FOLD = r"[^\x00-\x7f\x{4e00}-\x{9fff}\x{ac00}-\x{d7a3}]"  # Han and Hangul have one spelling


def fold(text: str) -> str:
    """The one form of all of a word's spellings: case-folded, in Unicode's NFKC."""
    small = unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)).casefold()
    return unicodedata.normalize("NFKC", _DOTTED_I.sub("i", small))


def fold_all(words: pa.Array) -> pa.Array:
    """Fold words whose ASCII letters are in lower case already: once per spelling, and all in one string."""
    foreign = pc.invert(pc.string_is_ascii(words))
    if foreign.true_count:
        foreign = pc.replace_with_mask(foreign, foreign, pc.match_substring_regex(words.filter(foreign), _MAY_FOLD))
    if not foreign.true_count:
        return words
    spellings = words.filter(foreign).dictionary_encode()
    lines = pa.ListArray.from_arrays([0, len(spellings.dictionary)], spellings.dictionary)
    joined = pc.binary_join(lines, pa.scalar("\n", words.type))[0].as_py()
    folded = pc.split_pattern(pa.array([fold(joined)], words.type), "\n").values
    return pc.replace_with_mask(words, foreign, folded.take(spellings.indices))


def string_buffers(strings: pa.Array) -> tuple[Int64s, Bytes]:
    """The offsets and bytes of a string array, as kernels take them. A null is an empty string."""
    if strings.type not in (pa.string(), pa.large_string()):
        strings = strings.cast(pa.large_string())
    if strings.null_count:
        strings = strings.fill_null("")  # a null's slot may cover real bytes
    _, offsets, data = strings.buffers()
    kind = np.int32 if strings.type == pa.string() else np.int64
    edges = np.frombuffer(offsets, kind)[strings.offset :][: len(strings) + 1] if len(strings) else np.zeros(1)
    return read_only(edges.astype(np.int64, copy=False)), read_only(np.frombuffer(data or b"", np.uint8))


def _to_arrow(words: Words, start: int, stop: int) -> pa.Array:
    buffers = [None, pa.py_buffer(words.offsets[start : stop + 1]), pa.py_buffer(words.pool)]
    return pa.Array.from_buffers(pa.large_string(), stop - start, buffers)


def _from_arrow(words: pa.Array) -> Words:
    offsets, data = string_buffers(words)
    return Words(offsets - offsets[0], np.concatenate([data[offsets[0] : offsets[-1]], np.zeros(SLACK, np.uint8)]))


def _chunks(texts: pa.Array | pa.ChunkedArray) -> Iterator[tuple[Int64s, Bytes]]:
    for array in texts.chunks if isinstance(texts, pa.ChunkedArray) else [texts]:
        offsets, data = string_buffers(array)
        marks = np.arange(offsets[0] + _CHUNK_BYTES, offsets[-1], _CHUNK_BYTES)
        for start, stop in pairwise([0, *np.searchsorted(offsets, marks), len(array)]):
            if start < stop:
                yield offsets[start : stop + 1], data


def _most_words(offsets: Int64s) -> int:
    return int(offsets[-1] - offsets[0] + len(offsets)) // 2


class Tokenizer:
    """Numbers words in order of first appearance, whatever the batch sizes and the number of threads.

    Workers split posts and look their words up. The caller's thread adds the missed ones, chunk by chunk, in order.
    """

    def __init__(self, words: pa.Array | None = None) -> None:
        """Start empty, or with different, folded `words` numbered from 0."""
        self._table = new_word_table()
        if words is not None:
            self._add(_from_arrow(words))

    def __len__(self) -> int:
        return int(self._table.size[0])

    def words(self, start: int = 0) -> pa.Array:
        """The words numbered `start` and up, without a copy."""
        return _to_arrow(self._table.words, start, len(self))

    def encode(self, texts: pa.Array | pa.ChunkedArray) -> Tokens:
        """Return every word of each post, stop words too."""
        chunks = list(_chunks(texts))
        indptr = np.zeros(len(texts) + 1, np.int64)
        ids = np.empty(sum(_most_words(offsets) for offsets, _ in chunks), np.int32)
        row = 0
        for tokens, places, missed in thread_map(self._look_up, chunks):
            if missed is not None:
                tokens.ids[places] = self._add(missed)
            start, rows = indptr[row], len(tokens.indptr) - 1
            ids[start : start + len(tokens.ids)] = tokens.ids
            indptr[row : row + rows + 1] = tokens.indptr + start
            row += rows
        ids.resize(indptr[-1], refcheck=False)
        return Tokens(indptr, ids)

    def _look_up(self, chunk: tuple[Int64s, Bytes]) -> tuple[Tokens, Int64s, Words | None]:
        offsets, data = chunk
        pool = np.empty(2 * (offsets[-1] - offsets[0]) + SLACK, np.uint8)
        words, indptr = Words(np.empty(_most_words(offsets) + 1, np.int64), pool), np.empty(len(offsets), np.int64)
        split_posts(character_classes(), offsets, data, words, indptr)
        ids = np.empty(indptr[-1], np.int32)
        number_words(self._table, words, ids, False, np.empty((64, 3), np.int64))
        places = np.flatnonzero(ids < 0)
        missed = _from_arrow(fold_all(_to_arrow(words, 0, len(ids)).take(places))) if len(places) else None
        return Tokens(indptr, ids), places, missed

    def _add(self, words: Words) -> Int32s:
        numbers, keys, done = np.empty(len(words.offsets) - 1, np.int32), np.empty((64, 3), np.int64), 0
        while True:
            done += number_words(self._table, Words(words.offsets[done:], words.pool), numbers[done:], True, keys)
            if done == len(numbers):
                return numbers
            self._table = with_room(self._table, int(words.offsets[done + 1] - words.offsets[done]))
