"""Swap new words for their folded spellings, which only Python can work out, without a Python object for each."""

import numpy as np

from fastsum._jit.decorators import kernel, step
from fastsum._jit.intrinsics import load8
from fastsum._util.arrays import Bytes, Int64s
from fastsum.text.characters import read_utf8
from fastsum.text.word_table import Words, copy_bytes

_LINE_END = 10
_HIGH_BITS = ~0x7F7F7F7F7F7F7F7F


@step
def _may_fold(pool: Bytes, at: int, stop: int) -> bool:
    """Return whether folding may change a word. ASCII is folded already, and Han and Hangul have one spelling."""
    if stop - at <= 16 and not (load8(pool, at) | load8(pool, at + 8)) & _HIGH_BITS:
        return False
    while at < stop:
        code, at = read_utf8(pool, at, stop)
        if not (code < 0x80 or 0x4E00 <= code <= 0x9FFF or 0xAC00 <= code <= 0xD7A3):
            return True
    return False


@kernel
def list_spellings(words: Words, places: Int64s, lines: Bytes) -> int:
    """Write those of the words at `places` that folding may change to `lines`, one a line, and return the bytes.

    `lines` needs room for the words, their line ends and `SLACK`. Linear in their bytes. Any number of threads.
    """
    size = 0
    for place in places:
        start, stop = words.offsets[np.uint64(place)], words.offsets[np.uint64(place + 1)]
        if _may_fold(words.pool, start, stop):
            size = copy_bytes(words.pool, start, stop, lines, size) + 1
            lines[size - 1] = _LINE_END
    return size


@kernel
def take_words(words: Words, places: Int64s, lines: Bytes, out: Words) -> None:
    """Copy the words at `places` to `out`. One that `list_spellings` has listed is replaced by the next of `lines`.

    `lines` ends in `SLACK` bytes. Linear in the bytes. Any number of threads, each with its own `out`.
    """
    line = out.offsets[0] = 0
    for i in range(len(places)):
        start, stop = words.offsets[np.uint64(places[i])], words.offsets[np.uint64(places[i] + 1)]
        if _may_fold(words.pool, start, stop):
            start = line
            while lines[line] != _LINE_END:
                line += 1
            out.offsets[i + 1] = copy_bytes(lines, start, line, out.pool, out.offsets[i])
            line += 1
        else:
            out.offsets[i + 1] = copy_bytes(words.pool, start, stop, out.pool, out.offsets[i])
