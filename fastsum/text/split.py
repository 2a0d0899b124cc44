"""Split UTF-8 posts into words, with the case of the common alphabets folded."""

import numpy as np

from fastsum._jit.decorators import either_side, kernel, step
from fastsum._jit.intrinsics import WINDOW, bytes_between, load8, lowest_bit, store8
from fastsum._util.arrays import Bytes, Int64s
from fastsum.text.characters import (
    CASE_BIT,
    LETTER,
    MARK,
    SEPARATOR,
    UNSPACED,
    ascii_digit_bits,
    ascii_letter_bits,
    byte_bits,
    class_of,
    common_symbols,
    escape_bits,
    read_character,
    small_letter,
    write_utf8,
)
from fastsum.text.links import LETTERS, skip
from fastsum.text.markup import cashtag_end, message_span, next_markup
from fastsum.text.word_table import SLACK, Words, copy_bytes

_DOLLAR, _SPACE = b"$ "
_LOWER_CASE = 0x2020202020202020  # digits have this bit already


@step
def _split_next(classes: Bytes, data: Bytes, start: int, at: int, end: int, out: Words, count: int) -> tuple[int, int]:
    """Take the next word, run of unspaced characters or separator. Return the new `at`, and `count` of words."""
    size = out.offsets[count]
    if data[at] == _DOLLAR:
        if skip(data, at + 1, end, LETTERS) != at + 2 or cashtag_end(classes, data, start, at, end) == at:
            return at + 1, count
        # A single letter is no word, so this cashtag keeps its sign.
        out.pool[size] = _DOLLAR
        out.pool[size + 1] = data[at + 1] | CASE_BIT
        out.offsets[count + 1] = size + 2
        return at + 2, count + 1
    word_class = SEPARATOR  # until a word has begun
    in_pair = 0  # how many unspaced characters the word has
    last_start = size  # where in the pool the last of them starts
    while at < end:
        code, after = read_character(data, at, end)
        kind = class_of(classes, code)
        if word_class == SEPARATOR:
            if kind != LETTER and kind != UNSPACED:
                return after, count
            word_class = kind
        elif kind != word_class and kind != MARK:
            break
        if kind == UNSPACED:
            if in_pair == 2:
                # A pair is complete. Its second character, with any marks, starts the next pair.
                count += 1
                out.offsets[count] = size
                size = copy_bytes(out.pool, last_start, size, out.pool, size)
                in_pair = 1
            in_pair += 1
            last_start = size
        size = write_utf8(out.pool, size, small_letter(code))
        at = after
    if word_class != SEPARATOR:
        count += 1
        out.offsets[count] = size
    return at, count


@step
def _special_bits(data: Bytes, at: int, letters: int) -> int:
    """Return a bit for each byte of the window that needs `_split_next`. `letters` has the bits of its letters."""
    beyond_ascii = bytes_between(data, at, 0x80, 0xFF) & ~common_symbols(data, at)
    return beyond_ascii | escape_bits(data, at) | byte_bits(data, at, _DOLLAR) & letters >> 1


@step
def _copy_in_lower_case(data: Bytes, first: int, length: int, pool: Bytes, at: int) -> None:
    """Copy an ASCII word to `pool[at:]`. Nearly all words fit in 16 bytes, so those are copied without a branch."""
    store8(pool, at, load8(data, first) | _LOWER_CASE)
    store8(pool, at + 8, load8(data, first + 8) | _LOWER_CASE)
    done = 16
    while done < length:
        store8(pool, at + done, load8(data, first + done) | _LOWER_CASE)
        done += 8


@step
def _split_plain(data: Bytes, at: int, end: int, out: Words, count: int) -> tuple[int, int]:
    """Take ASCII words, a window at a time, until something needs `_split_next`. Return what that returns."""
    size = out.offsets[count]
    while at < end and at + WINDOW + SLACK <= len(data):
        letters = ascii_letter_bits(data, at)
        span = min(end - at, WINDOW - 2)
        limit = lowest_bit(_special_bits(data, at, letters) | 1 << span)
        before_limit = (1 << limit) - 1
        in_word = (letters | ascii_digit_bits(data, at)) & before_limit
        starts = in_word & ~(in_word << 1)
        stops = ~in_word & in_word << 1
        if at + limit < end:
            stops &= before_limit  # the word that touches the limit may go on
        while stops:
            length = lowest_bit(stops) - lowest_bit(starts)
            _copy_in_lower_case(data, at + lowest_bit(starts), length, out.pool, size)
            size += length
            count += 1
            out.offsets[np.uint64(count)] = size
            starts &= starts - 1
            stops &= stops - 1
        taken = lowest_bit(starts | 1 << limit)
        at += taken
        if limit < span or taken == 0:
            break
    return at, count


@kernel
def split_posts(classes: Bytes, spans: Int64s, data: Bytes, out: Words, indptr: Int64s) -> None:
    """Write the words of post i, `data[spans[i, 0]:spans[i, 1]]`, to `out` as words `indptr[i]` to `indptr[i + 1]`.

    `classes` is `character_classes()`. `out` needs (bytes + posts) / 2 + 1 offsets and a pool of 2 · bytes + 16.
    Linear in the bytes. Any number of threads, each with its own `out` and `indptr`.
    """
    count = indptr[0] = out.offsets[0] = 0
    for row in range(len(spans)):
        at, end = message_span(classes, data, spans[row, 0], spans[row, 1])
        while at < end:
            start = at
            markup, after, _ = next_markup(classes, data, start, end)
            at += int(data[at] == _SPACE)  # often all that stands between two mentions
            while at < markup:
                at, count = _split_plain(data, at, markup, out, count)
                if at < markup:
                    at, count = _split_next(classes, data, start, at, markup, out, count)
            at = after
        indptr[row + 1] = count


@either_side
def split_strings(classes: Bytes, offsets: Int64s, data: Bytes) -> tuple[Words, Int64s]:
    """Call `split_posts` on the posts `data[offsets[i]:offsets[i + 1]]`. Return a new `out` and `indptr`."""
    size = offsets[-1] - offsets[0]
    indptr = np.empty(len(offsets), np.int64)
    out = Words(np.empty((size + len(offsets)) // 2 + 1, np.int64), np.empty(2 * size + SLACK, np.uint8))
    split_posts(classes, np.column_stack((offsets[:-1], offsets[1:])), data, out, indptr)
    return Words(out.offsets[: indptr[-1] + 1], out.pool), indptr
