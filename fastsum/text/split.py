"""Split UTF-8 posts into words, with the case of the common alphabets folded."""

import numpy as np

from fastsum._jit.decorators import either_side, kernel, step
from fastsum._jit.intrinsics import WINDOW, bytes_between, load8, lowest_bit, store8
from fastsum._util.arrays import Bytes, Int64s
from fastsum.text.characters import (
    LETTER,
    MARK,
    UNSPACED,
    class_of,
    common_symbols,
    read_character,
    small_letter,
    write_utf8,
)
from fastsum.text.links import LETTERS, skip
from fastsum.text.markup import cashtag_end, message_span, next_markup
from fastsum.text.word_table import SLACK, Words

_AMPERSAND, _BACKSLASH, _LESS, _DOLLAR, _SPACE = b"&\\<$ "
_LOWER_CASE = 0x2020202020202020  # digits have this bit already


@step
def _split_next(classes: Bytes, data: Bytes, start: int, at: int, end: int, out: Words, n: int) -> tuple[int, int]:
    """Take the next word, run of unspaced characters or separator. Return the new `at` and `n`."""
    script, stop = 0, out.offsets[n]
    if data[at] == _DOLLAR:
        if skip(data, at + 1, end, LETTERS) != at + 2 or cashtag_end(classes, data, start, at, end) == at:
            return at + 1, n
        # A single letter is no word, so this cashtag keeps its sign.
        out.pool[stop], out.pool[stop + 1], out.offsets[n + 1] = _DOLLAR, data[at + 1] | 0x20, stop + 2
        return at + 2, n + 1
    units, unit_start = 0, stop
    while at < end:
        code, after = read_character(data, at, end)
        kind = class_of(classes, code)
        if not script:
            if kind != LETTER and kind != UNSPACED:
                return after, n
            script = kind
        elif kind != script and kind != MARK:
            break
        if kind == UNSPACED:
            if units == 2:
                # A pair is complete. Its second character, with any marks, starts the next pair.
                n += 1
                out.offsets[n] = stop
                for i in range(0, stop - unit_start, 8):
                    store8(out.pool, stop + i, load8(out.pool, unit_start + i))
                stop, units = 2 * stop - unit_start, 1
            units, unit_start = units + 1, stop
        stop = write_utf8(out.pool, stop, small_letter(code))
        at = after
    if script:
        n += 1
        out.offsets[n] = stop
    return at, n


@step
def _split_plain(data: Bytes, at: int, end: int, out: Words, n: int) -> tuple[int, int]:
    """Take ASCII words, a window at a time, up to the first thing that needs `_split_next`."""
    stop = out.offsets[n]
    while at < end and at + WINDOW + SLACK <= len(data):
        letters = bytes_between(data, at, 0x61, 0x7A) | bytes_between(data, at, 0x41, 0x5A)
        word = letters | bytes_between(data, at, 0x30, 0x39)
        hard = bytes_between(data, at, 0x80, 0xFF) & ~common_symbols(data, at) | bytes_between(data, at, _LESS, _LESS)
        hard |= bytes_between(data, at, _AMPERSAND, _AMPERSAND) | bytes_between(data, at, _BACKSLASH, _BACKSLASH)
        hard |= bytes_between(data, at, _DOLLAR, _DOLLAR) & letters >> 1
        span = min(end - at, WINDOW - 2)
        limit = lowest_bit(hard | 1 << span)
        word &= (1 << limit) - 1
        starts, stops = word & ~(word << 1), ~word & word << 1
        if at + limit < end:
            stops &= (1 << limit) - 1  # the word that touches the limit may go on
        while stops:
            first, length = at + lowest_bit(starts), lowest_bit(stops) - lowest_bit(starts)
            store8(out.pool, stop, load8(data, first) | _LOWER_CASE)
            store8(out.pool, stop + 8, load8(data, first + 8) | _LOWER_CASE)
            done = 16
            while done < length:
                store8(out.pool, stop + done, load8(data, first + done) | _LOWER_CASE)
                done += 8
            stop += length
            n += 1
            out.offsets[np.uint64(n)] = stop
            starts &= starts - 1
            stops &= stops - 1
        taken = lowest_bit(starts | 1 << limit)
        at += taken
        if limit < span or taken == 0:
            break
    return at, n


@kernel
def split_posts(classes: Bytes, spans: Int64s, data: Bytes, out: Words, indptr: Int64s) -> None:
    """Write the words of post i, `data[spans[i, 0]:spans[i, 1]]`, to `out` as words `indptr[i]` to `indptr[i + 1]`.

    `classes` is `character_classes()`. `out` needs (bytes + posts) / 2 + 1 offsets and a pool of 2 · bytes + 16.
    Linear in the bytes. Any number of threads, each with its own `out` and `indptr`.
    """
    n = indptr[0] = out.offsets[0] = 0
    for row in range(len(spans)):
        at, end = message_span(classes, data, spans[row, 0], spans[row, 1])
        while at < end:
            start = at
            markup, after, _ = next_markup(classes, data, start, end)
            at += int(data[at] == _SPACE)  # often all that stands between two mentions
            while at < markup:
                at, n = _split_plain(data, at, markup, out, n)
                if at < markup:
                    at, n = _split_next(classes, data, start, at, markup, out, n)
            at = after
        indptr[row + 1] = n


@either_side
def split_strings(classes: Bytes, offsets: Int64s, data: Bytes) -> tuple[Words, Int64s]:
    """`split_posts` for the posts `data[offsets[i]:offsets[i + 1]]`, into new arrays. Return `out` and `indptr`."""
    size, indptr = offsets[-1] - offsets[0], np.empty(len(offsets), np.int64)
    out = Words(np.empty((size + len(offsets)) // 2 + 1, np.int64), np.empty(2 * size + SLACK, np.uint8))
    split_posts(classes, np.column_stack((offsets[:-1], offsets[1:])), data, out, indptr)
    return Words(out.offsets[: indptr[-1] + 1], out.pool), indptr
